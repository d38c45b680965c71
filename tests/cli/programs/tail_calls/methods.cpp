// Built twice. clang describes no call of a method that is in the other unit.
struct Till {
    int *drawer;
    void add();
    void round();
    void ring(bool exact);
};

// clang-format off
#ifdef SECOND
__attribute__((noinline)) void Till::round() { add(); }
#else
static Till till;
__attribute__((noinline)) void Till::add() { ++*drawer; }
__attribute__((noinline)) void Till::ring(bool exact) { if (exact) add(); else round(); }
int main(int argc, char **) { till.ring(argc > 1); return 3; }
#endif
