#include "report/signature_title.h"

#include "lib/base/known_code.h"

#include <string.h>

/* Of a chain of libraries' frames, the C library's say least: they are mostly abort() itself. */
static const struct frame *title_frame(const struct chain *chain)
{
    for (size_t i = 0; !chain->is_own && i < chain->count; i++) {
        const struct frame *frame = &chain->links[i].frame;
        if (library_of_code(frame->module, frame->file, frame->function) != LIBRARY_C)
            return frame;
    }
    return &chain->links[0].frame;
}

static void name_place(const struct frame *frame, char place[MAX_PLAIN_NAME])
{
    if (frame->function)
        signed_name(frame, place);
    else
        snprintf(place, MAX_PLAIN_NAME, "%s+%s", basename(frame->module),
                 address_to_hex(frame_code_offset(frame)).text);
}

void signature_set_title(json_object *signature, json_object *report, const char *cause,
                         const struct chain *chain)
{
    /* A title leaves the host, and a privileged process's last words must not. */
    const char *location = json_get_flag(json_get(report, "process"), "privileged")
                               ? NULL
                               : json_get_text(json_get(report, "crash"), "location");
    char title[3 * MAX_PLAIN_NAME], place[MAX_PLAIN_NAME], within[MAX_PLAIN_NAME] = "";
    struct frame faulting;

    if (strcmp(cause, "none") == 0) {
        snprintf(title, sizeof title, "no crash");
    } else if (!chain->count) {
        snprintf(title, sizeof title, "%s%s%s", cause, location ? " at " : "", location ?: "");
    } else {
        const struct frame *frame = title_frame(chain);
        /* Before the name, where cutting a long title cannot lose it. */
        const char *link = frame_is_guess(frame) ? ", at a guess in"
                           : frame->same_code_as ? ", perhaps in"
                                                 : " in";
        name_place(frame, place);
        if (chain_find_faulting_function(report, chain, &faulting))
            signed_name(&faulting, within);
        snprintf(title, sizeof title, "%s%s %s%s%s", cause, link, place, *within ? ", within " : "",
                 within);
    }
    json_set_text(signature, "title", title);
}
