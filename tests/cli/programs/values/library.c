/* A library with thread-local storage, for traps.c to load. */
void in_library(int number, void (*then)(void))
{
    static __thread int libraries_own;

    libraries_own = number;
    __asm__ volatile("" : : "r"(&libraries_own) : "memory");
    then();
    libraries_own = 0;
}
