#include "report/groups/old_reports.h"

#include "lib/elf/demangle.h"
#include "report/frame.h"
#include "report/function_name.h"
#include "report/signature.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

/* Version 1 left D's and Fortran's symbols as they were. It had tried those of C++ and Rust. */
static const char *todays_name(const char *name, struct arena *arena)
{
    return name[0] == '_' && name[1] != 'Z' && name[1] != 'R' ? readable_name(name, arena) : name;
}

static void demangle_frames(json_object *report)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    json_object *threads = json_get(report, "threads");

    JSON_FOR_EACH (thread, threads)
        FOR_EACH_FRAME (frame, thread) {
            const char *name = frame.function ? todays_name(frame.function, &arena) : NULL;
            if (name && strcmp(name, frame.function) != 0) {
                frame.function = name;
                json_object_array_put_idx(json_get(thread, "frames"), frame.index,
                                          frame_write(&frame));
            }
        }
}

void report_sign_received(json_object *report, const struct rules *rules)
{
    json_object *signature = json_get(report, "signature"), *crash = json_get(report, "crash");
    int64_t version = json_get_number(signature, "version");

    if (!json_get_text(signature, "hash"))
        return;
    if (version < SIGNATURE_VERSION) {
        demangle_frames(report);
        json_set_text(signature, "previous_hash", json_get_text(signature, "hash"));
    }
    /* The withheld detail went into the host's hash, so that hash can stand in for it. */
    bool needs_stand_in = report_hides_detail(report) && !json_get(signature, "detail_hash");
    if (needs_stand_in)
        json_set_text(crash, "detail", json_get_text(signature, "hash"));
    if (needs_stand_in && version < SIGNATURE_VERSION)
        signature_keep_detail(signature, report);
    if (version != SIGNATURE_VERSION)
        report_sign(report);
    rules_apply(rules, report);
    if (needs_stand_in)
        json_object_object_del(crash, "detail");
}

void report_update_signature(json_object *report)
{
    report_sign_received(report, &(struct rules){0});
}

bool signature_is_old(json_object *signature)
{
    return json_get_number(signature, "version") < SIGNATURE_VERSION ||
           json_get(signature, "previous_hash");
}

bool report_is_old(json_object *report)
{
    return signature_is_old(json_get(report, "signature"));
}

bool report_hides_detail(json_object *report)
{
    json_object *crash = json_get(report, "crash");
    const char *cause = json_get_text_or(crash, "cause", "");

    return json_get_flag(json_get(report, "process"), "privileged") && !json_get(crash, "detail") &&
           (strcmp(cause, "assertion") == 0 || strcmp(cause, "uncaught-exception") == 0 ||
            strcmp(cause, "sanitizer-error") == 0);
}

uint32_t portable_hash(const char *text)
{
    return text && *text ? htole32((uint32_t)XXH3_64bits(text, strlen(text))) : 0;
}

struct name_hashes name_hashes(const char *name, const char *file)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    char plain[MAX_PLAIN_NAME];

    plain_name_in(todays_name(name, &arena), file, plain);
    uint32_t whole = portable_hash(plain);
    /* A closure goes by the function that it is in. */
    char *part = strstr(plain, "::{") ?: strchr(plain, '\0');
    for (*part = '\0'; part > plain && !strchr(":.", part[-1]);)
        part--;
    return (struct name_hashes){whole, portable_hash(part)};
}

bool signature_names_same_bug(json_object *before, json_object *after)
{
    json_object *earlier = json_get(before, "frames");
    const char *first = json_text_at(json_get(after, "frames"), 0);

    /* A frame with no name may be a part of the way of dying, as in a stripped Rust program. */
    if (!*first || strstr(first, "+0x"))
        return json_count(json_get(after, "frames")) <= json_count(earlier) &&
               json_object_equal(json_get(before, "title"), json_get(after, "title"));
    for (size_t i = 0; i < json_count(earlier); i++)
        if (name_hashes(json_text_at(earlier, i), NULL).last_part ==
            name_hashes(first, NULL).last_part)
            return true;
    return false;
}
