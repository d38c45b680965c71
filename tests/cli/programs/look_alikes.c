// Four bugs, chosen by number. With only the exported names, they are all in handle().
#include <assert.h>
#include <stdlib.h>

#define INLINED static inline __attribute__((always_inline))

INLINED int weight_of(const int *item)
{
    return item[1];
}

INLINED void check(int bug)
{
    assert(bug != 2);
    assert(bug != 3);
}

int handle(int bug, const int *item)
{
    check(bug);
    return bug ? weight_of(item) : item[0];
}

int dispatch(int bug)
{
    return handle(bug, NULL);
}

int main(int argc, char **argv)
{
    return argc > 1 ? dispatch(atoi(argv[1])) : 0;
}
