/* Fails an assertion in a function that the build names, with -DFUNCTION. Given "vanish" it deletes
 * itself first, and given "stay" it says that it runs and waits for the end of its input. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) void FUNCTION(int secret_balance)
{
    assert(secret_balance < 0);
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];

    if (strcmp(mode, "vanish") == 0)
        unlink(argv[0]);
    if (strcmp(mode, "stay") == 0) {
        puts("running");
        fflush(stdout);
        return getchar() != EOF;
    }
    FUNCTION(argc);
    return 0;
}
