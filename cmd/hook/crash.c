#include "cmd/hook/crash.h"

#include "lib/base/cleanup.h"

#include <elf.h>
#include <string.h>

void crash_deinit(struct crash *crash)
{
    char *texts[] = {crash->name,          crash->executable, crash->command_line, crash->host_name,
                     crash->own_host_name, crash->cgroup,     crash->unit,         crash->user_unit,
                     crash->maps,          crash->trace};

    for (size_t i = 0; i < LENGTH(texts); i++)
        free(texts[i]);
    cleanup_close(&crash->core);
    cleanup_close(&crash->root);
    cleanup_close(&crash->mounts);
    ARRAY_FOR_EACH (file, &crash->deleted_files)
        close(*file);
    free(crash->deleted_files.items);
}

/* The numbers on the line that `label`, with its newline, starts. */
static size_t numbers_after(const char *status, const char *label, unsigned *numbers, size_t most)
{
    const char *at = strstr(status, label);
    size_t count = 0;

    for (at = at ? at + strlen(label) : NULL; at && count < most; count++) {
        at += strspn(at, " \t");
        if (*at < '0' || *at > '9')
            break;
        char *end;
        numbers[count] = (unsigned)strtoul(at, &end, 10);
        at = end;
    }
    return count;
}

static bool has_mixed_ids(const char *status, const char *label)
{
    unsigned ids[4];
    size_t count = numbers_after(status, label, ids, LENGTH(ids));

    for (size_t i = 1; i < count; i++)
        if (ids[i] != ids[0])
            return true;
    return false;
}

void crash_read_status(struct crash *crash, const char *status)
{
    crash->privileged |= has_mixed_ids(status, "\nUid:") || has_mixed_ids(status, "\nGid:");
    crash->reader.group_count =
        numbers_after(status, "\nGroups:", crash->reader.groups, MAX_GROUPS);
}

static uint64_t word_at(const void *words, size_t index, bool is_wide)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;

    if (is_wide)
        memcpy(&wide, (const char *)words + index * sizeof wide, sizeof wide);
    else
        memcpy(&narrow, (const char *)words + index * sizeof narrow, sizeof narrow);
    return wide | narrow;
}

static uint64_t auxv_value(const void *auxv, size_t size, uint64_t type, uint64_t fallback)
{
    /* A type is a small number. A 32-bit process's first, read together with its value, is not. */
    bool is_wide = size >= 8 && word_at(auxv, 0, true) <= UINT8_MAX;

    for (size_t i = 0; i + 1 < size / (is_wide ? 8 : 4); i += 2)
        if (word_at(auxv, i, is_wide) == type)
            return word_at(auxv, i + 1, is_wide);
    return fallback;
}

void crash_read_auxv(struct crash *crash, const void *auxv, size_t size)
{
    crash->privileged |= auxv_value(auxv, size, AT_SECURE, 0) != 0;
}

bool crash_has_changed_user(const struct crash *crash, const void *auxv, size_t size)
{
    return auxv_value(auxv, size, AT_EUID, crash->uid) != crash->uid;
}
