/* Prints the pc of every frame of every thread, through the library's cursor. Usage: walk CORE */
#include <inquest.h>
#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct inquest_error error = {.message = "name one core"};
    struct inquest_session *session = argc == 2 ? inquest_session_create(NULL, &error) : NULL;
    struct inquest_process *process = session ? inquest_open(session, argv[1], &error) : NULL;

    if (!process) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (size_t i = 0; i < inquest_info(process)->thread_count; i++) {
        struct inquest_cursor *cursor = inquest_cursor_create(process, i);
        if (!cursor)
            return 1;
        printf("TID %d:\n", inquest_thread(process, i).tid);
        do
            printf("0x%" PRIx64 "\n", inquest_cursor_frame(cursor).pc);
        while (inquest_step(cursor) > 0);
        inquest_cursor_destroy(cursor);
    }
    inquest_close(process);
    inquest_session_destroy(session);
    return 0;
}
