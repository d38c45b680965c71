/* frame-register CORE FUNCTION NUMBER: prints the first eight bytes of a register, as it was in the
 * outermost frame of that function, or "lost". */
#include "lib/inquest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    struct inquest_error error;
    struct inquest_session *session =
        inquest_session_create(&(struct inquest_options){.all_registers = true}, &error);
    struct inquest_process *process = argc == 4 ? inquest_open(session, argv[1], &error) : NULL;
    const struct inquest_named_frame *frame, *found = NULL;
    struct inquest_value value;
    uint64_t word;

    for (size_t i = 0; process && (frame = inquest_named_frame(process, 0, i)); i++)
        if (frame->location->function && strcmp(frame->location->function, argv[2]) == 0)
            found = frame;
    if (found &&
        inquest_frame_register(process, found, (unsigned)strtoul(argv[3], NULL, 10), &value)) {
        memcpy(&word, value.bytes, sizeof word);
        printf("%" PRIx64, word);
    } else {
        printf("lost");
    }
    inquest_close(process);
    inquest_session_destroy(session);
    return !found;
}
