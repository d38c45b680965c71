/* recursion DEPTH [irregular]: crashes under DEPTH frames of three functions that call each other
 * in turn. */
#include <stdlib.h>

static int *volatile nowhere;
static int irregular;

static int first(int depth);

static int third(int depth)
{
    if (irregular && depth < 1000) {
        irregular = 0;
        return third(depth - 1) + 2;
    }
    return depth == 1 ? *nowhere : first(depth - 1) + 1;
}

static int second(int depth)
{
    return depth == 1 ? *nowhere : third(depth - 1) + 1;
}

static int first(int depth)
{
    return depth == 1 ? *nowhere : second(depth - 1) + 1;
}

int main(int argc, char **argv)
{
    irregular = argc > 2;
    return first(atoi(argv[1])) + 1;
}
