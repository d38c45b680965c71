/* Lines of source around a frame. */
#pragma once

#include "report/frame.h"
#include "report/render/terminal.h"

enum { MAX_EXCERPTS = 12, MAX_LINES_ABOVE = 24, MAX_LINES_BELOW = 5 };

/* The excerpts of one report. Set the first three members, and zero the rest. */
struct excerpts {
    const struct terminal *terminal;
    struct inquest_session *session;
    json_object *report;
    struct shown_lines {
        const char *file;
        int64_t first, last;
    } shown[MAX_EXCERPTS];
    size_t count;
    size_t other_frames; /* that were chosen outside the crashed or stuck thread */
    bool has_unproven;   /* nothing proves that some file is the one that was compiled */
};

/* Does an earlier excerpt have the frame's line? */
bool excerpts_have(const struct excerpts *excerpts, const struct frame *frame);

/* Shows the frame's line, with at most `above` and `below` lines of its function around it. Returns
 * how many lines that is: 0 if the file that was compiled is not at hand. */
unsigned excerpt_write(struct excerpts *excerpts, const struct frame *frame, unsigned above,
                       unsigned below);
