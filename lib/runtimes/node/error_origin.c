/* An Error records the calls that were under way when it was created. Until its `stack` is first
 * read, those are an array of call sites, in a hidden property. */
#include "lib/runtimes/node/v8.h"

enum { MOST_PROPERTIES = 4, MOST_SITES = 10 };

/* V8 12 moved the code from the third field to the first. */
enum { OLD_SITE_CLOSURE = 16, OLD_SITE_CODE = 24, SITE_CODE = 8, SITE_CLOSURE = 24 };
enum { SITE_OFFSET = 32, SITE_FLAGS = 40 };
/* The flags for strict mode, a constructor and an async call. With another, the offset may be of
 * something other than bytecode. */
enum { PLAIN_FLAGS = 4 | 8 | 32 };

static struct inquest_location locate_site(struct v8 *v8, uint64_t site)
{
    bool is_old = v8->layout->major < 12;
    uint64_t closure = v8_field(v8, site, is_old ? OLD_SITE_CLOSURE : SITE_CLOSURE),
             code = v8_field(v8, site, is_old ? OLD_SITE_CODE : SITE_CODE),
             offset = v8_field(v8, site, SITE_OFFSET), flags = v8_field(v8, site, SITE_FLAGS),
             shared = v8_shared_info(v8, closure);

    if (!shared || !v8_is_integer(offset) || !v8_is_integer(flags) ||
        v8_integer(flags) & ~PLAIN_FLAGS)
        return (struct inquest_location){0};
    return v8_locate(v8, shared, v8_bytecode_position(v8, code, v8_integer(offset)));
}

struct inquest_location v8_error_origin(struct v8 *v8, uint64_t error)
{
    for (uint64_t i = 0; i < MOST_PROPERTIES && v8_is(v8, error, V8_ERROR); i++) {
        uint64_t sites = v8_property_at(v8, error, i);
        for (uint64_t j = 0; j < MOST_SITES; j++) {
            struct inquest_location location = locate_site(v8, v8_element(v8, sites, j));
            if (location.file && strncmp(location.file, "node:", strlen("node:")) != 0)
                return location;
        }
    }
    return (struct inquest_location){0};
}
