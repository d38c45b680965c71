/* Calls back into Go `depth` times, and then dies in the way that the letter `bug` names. */
#include <assert.h>

void callBack(int bug, int depth);
void enter(int bug, int depth);

static int *volatile nowhere;

static __attribute__((noinline)) void fail(int bug)
{
    assert(bug != 'a');
    if (bug == 'f')
        *nowhere = 1;
}

void enter(int bug, int depth)
{
    /* An array of variable size makes the frame's address depend on a saved register. */
    volatile char room[depth + 1];

    room[0] = 0;
    if (!depth)
        fail(bug);
    callBack(bug, depth);
    room[0]++;
}
