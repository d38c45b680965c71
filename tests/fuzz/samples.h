/* Real cores, for the targets that need a process. seeds.py puts them beside the corpus. */
#pragma once

#include "tests/fuzz/fuzz.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_SAMPLES = 64 };

struct sample_path {
    char text[PATH_MAX + 64];
};

/* Of NUMBER.core or NUMBER.program. */
static inline struct sample_path sample_path(unsigned number, const char *suffix)
{
    char self[PATH_MAX] = "";
    struct sample_path path;

    assert(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    snprintf(path.text, sizeof path.text, "%s/samples/%u.%s", dirname(self), number, suffix);
    return path;
}

static inline unsigned fuzz_take_sample(struct bytes *input)
{
    static unsigned count;

    while (count < MAX_SAMPLES && access(sample_path(count, "core").text, F_OK) == 0)
        count++;
    assert(count);
    return bytes_u8(input) % count;
}

/* The sysroot keeps this host's libraries, with their large debug files, out of it. */
static inline struct inquest_session *sample_session(const char *program)
{
    struct inquest_error error;
    struct inquest_session *session = inquest_session_create(
        &(struct inquest_options){.sysroot = "fixtures/cores", .executable = program}, &error);

    assert(session);
    inquest_session_expect_values(session);
    return session;
}

/* Reads every text, for the sanitizer to check, and returns how many parts there are. */
static inline size_t check_variables(const struct inquest_variable *variable, unsigned depth)
{
    size_t parts = 0;

    for (; variable; variable = variable->next) {
        const char *texts[] = {variable->name,          variable->type,   variable->value,
                               variable->text,          variable->symbol, variable->missing,
                               variable->target_missing};
        /* A report any deeper would not be read back. */
        assert(variable->name && variable->type && depth <= 10);
        for (size_t i = 0; i < LENGTH(texts); i++)
            assert(!texts[i] || strlen(texts[i]) < 1 << 20);
        parts += 1 + check_variables(variable->members, depth + 1);
    }
    return parts;
}
