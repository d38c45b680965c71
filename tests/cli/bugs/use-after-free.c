/* Has the bug that its name says, for a sanitizer to find. */
#include <stdlib.h>

int main(void)
{
    char *volatile block = malloc(8);

    free(block);
    return *block;
}
