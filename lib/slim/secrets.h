/* Recognises copies of the environment by their contents, wherever the process left them: in vector
 * registers, in the registers that a signal frame or the lazy binder saved, and in its buffers. */
#pragma once

#include "lib/base/table.h"

/* A copy is known by any piece of this many bytes. Shorter pieces would match pointers by chance.
 */
enum { PIECE_SIZE = 8 };
/* Whether a byte is masked depends on no byte further from it than this. */
enum { MASK_REACH = 128 };
enum { MAX_MASKED_SIZE = 128 << 10 }; /* in one call */

/* A zeroed one is empty. */
struct secrets {
    struct table hidden, needed;                 /* keyed by pieces */
    uint8_t hidden_starts[(UINT16_MAX + 1) / 8]; /* a bit for each hidden piece's first two bytes */
    bool hides_all_text; /* for when there is no telling which text is the environment's */
    bool failed;         /* out of memory */
};

/* Text that the report or a debugger needs, such as a library's path, and that stays even where a
 * variable has it too. Add all of it before any variable. */
void secrets_add_needed(struct secrets *secrets, const char *text, size_t size);
/* One or more NAME=VALUE strings, each with its terminator. */
void secrets_add_variables(struct secrets *secrets, const char *text, size_t size);

/* Copies `from` to `to`, with an asterisk for each byte of a secret. Terminators and line breaks
 * stay. `from` starts at a whole word of the process's. */
void secrets_mask(const struct secrets *secrets, const uint8_t *from, uint8_t *to, size_t size);
void secrets_deinit(struct secrets *secrets);
