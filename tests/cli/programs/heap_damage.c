/* Ways to make glibc's allocator fail. Each leaves its suspect's address in a file. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 2040 };

int main(int argc, char **argv)
{
    char *blocks[100];

    for (int i = 0; i < 100; i++)
        blocks[i] = memset(malloc(SIZE), 'x', SIZE);
    char *volatile suspect = blocks[90];
    FILE *out = fopen(argv[argc - 1], "w");
    fprintf(out, "%zu bytes at %p", malloc_usable_size(suspect), (void *)suspect);
    fflush(out);
    free(blocks[10]);
    size_t room = malloc_usable_size(suspect);
    if (strcmp(argv[1], "overrun") == 0) {
        memset(suspect, 'x', room + 8);
        free(suspect);
    } else if (strcmp(argv[1], "one-byte") == 0) {
        suspect[room] = 0;
        free(blocks[91]);
    } else if (strcmp(argv[1], "stale") == 0) {
        free(suspect);
        memset(suspect + room, 'x', 8);
        return !malloc(16 * SIZE);
    } else if (strcmp(argv[1], "wild-free") == 0) {
        suspect = (char *)0x1230;
    } else if (strcmp(argv[1], "wild-read") == 0) {
        suspect = (char *)0x1230;
        return (int)strlen(suspect);
    } else if (strcmp(argv[1], "sbrk") == 0) {
        memset(sbrk(8192), 'x', 8192);
        for (int i = 0; i < 100; i++)
            blocks[i] = malloc(SIZE);
    }
    free(suspect);
    free(suspect);
    return 0;
}
