/* Misuses LLVM's OpenMP runtime, which checks locks if KMP_CONSISTENCY_CHECK is set. */
#include "bugs.h"

void omp_init_lock(void **lock), omp_unset_lock(void **lock);

BUG(unlock_twice)
{
    void *lock;
    omp_init_lock(&lock);
    omp_unset_lock(&lock);
}
BUG(warning_then_abort)
{
    void *lock;
    setenv("OMP_SCHEDULE", "sometimes", 1);
    omp_init_lock(&lock);
    abort();
}

int main(int argc, char **argv)
{
    RUN(unlock_twice);
    RUN(warning_then_abort);
    return three;
}
