/* count-goroutines CORE: prints how many goroutines the library lists, if it is asked nothing else.
 */
#include "lib/inquest.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct inquest_error error = {.message = "name one core"};
    struct inquest_session *session = argc == 2 ? inquest_session_create(NULL, &error) : NULL;
    struct inquest_process *process = session ? inquest_open(session, argv[1], &error) : NULL;
    const struct inquest_goroutine *goroutine;
    uint64_t count = 0;

    for (size_t i = 0; process && (goroutine = inquest_goroutine(process, i)); i++)
        count += goroutine->count;
    if (process)
        printf("%" PRIu64 "\n", count);
    else
        fprintf(stderr, "%s\n", error.message);
    inquest_close(process);
    inquest_session_destroy(session);
    return !process;
}
