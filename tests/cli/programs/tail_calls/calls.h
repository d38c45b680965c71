/* Every function stays a function, and is not told what its callers pass. */
#ifdef __clang__
#define APART __attribute__((noinline, used))
#else
#define APART __attribute__((noipa))
#endif

extern volatile int count;

void store(int *slot);
void in_other_unit(int *slot);
void undescribed(int *slot);
void overridden(int *slot);
void library_store(int *slot);
void library_entry(int *slot);
void library_caller(int *slot);
void middle_entry(int *slot);
