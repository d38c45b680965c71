/* Prints the crashed thread's stack. Build: cc example.c $(pkg-config --cflags --libs inquest) */
#include <inquest.h>
#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct inquest_error error = {.message = "name one core"};
    struct inquest_session *session = argc == 2 ? inquest_session_create(NULL, &error) : NULL;
    struct inquest_process *process = session ? inquest_open(session, argv[1], &error) : NULL;
    struct inquest_cursor *cursor = process ? inquest_cursor_create(process, 0) : NULL;

    if (!cursor) {
        fprintf(stderr, "%s\n", process ? "out of memory" : error.message);
        return 1;
    }
    do {
        struct inquest_frame frame = inquest_cursor_frame(cursor);
        size_t count;
        const struct inquest_location *places =
            inquest_symbolize(process, frame.lookup_address, &count);
        for (size_t i = 0; i < count; i++)
            printf("0x%" PRIx64 " %s (%s)\n", frame.pc,
                   places[i].function ? places[i].function : "??", inquest_trust_name(frame.trust));
    } while (inquest_step(cursor) > 0);
    inquest_cursor_destroy(cursor);
    inquest_close(process);
    inquest_session_destroy(session);
    return 0;
}
