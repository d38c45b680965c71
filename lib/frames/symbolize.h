/* From a link-time address to functions, files and lines. Each address is worked out once. */
#pragma once

#include "lib/frames/folded.h"

struct naming {
    uint64_t address;
    const struct inquest_location *locations; /* innermost first */
    size_t count;
    bool is_split;       /* its unit is in a .dwo or .dwp file, or should be */
    const char *lacking; /* a .dwo file that would have added to it */
    uint64_t wrappers;   /* a bit for each location that a compiler made only to pass a call on */

    /* Only where the compiler or the linker has folded functions into one piece of code. Each has a
     * naming of its own. */
    const struct naming *next_folded;
    const struct folded_function *function; /* if from the cache, set by naming_function() */
    const char *const *rivals;              /* on the first: the others' names, ending with NULL */
};

/* That of the function which has the code, rather than of a call inlined into it. */
static inline const struct inquest_location *naming_outermost(const struct naming *naming)
{
    return &naming->locations[naming->count - 1];
}

/* Is `is_split` set in this one, or in any that is folded with it? */
static inline bool namings_are_split(const struct naming *naming)
{
    while (naming && !naming->is_split)
        naming = naming->next_folded;
    return naming;
}

/* A format, for a naming's `lacking` and the module's path. */
#define LACKING_SPLIT_FILE                                                                      \
    "%s was not found or is of another build, so inlined calls in %s are not shown; supply it " \
    "through --search"

/* A link-time address. In a caller, it is the byte before the return address. */
struct code_place {
    struct image *image;
    uint64_t address;
};

/* How many callers can be asked which of several folded functions they called. */
enum { MAX_CODE_PLACES = 6 };

/* Seeks the image's debug files and reads its name cache, unless that has been done. */
void image_open_names(struct image *image);

/* Starts on the slow part of naming the address, on other threads, and returns whether there is
 * any. They last until the next address of the image is named. */
bool image_expect(struct image *image, uint64_t address);

/* NULL when out of memory. */
const struct naming *image_symbolize(struct image *image, uint64_t address);

/* Opens the DWARF, so call it within dwarf_try(). Any part of the result may be missing. */
struct folded_function naming_function(const struct naming *naming, struct image *image);

/* Names the first place. The others are its callers, innermost first. Sets `names`, and returns the
 * naming that it is from; NULL when out of memory. */
const struct naming *symbolize_call(const struct code_place *places, size_t count,
                                    struct inquest_names *names);

enum inquest_module_status image_status(struct image *image);
