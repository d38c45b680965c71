#include "cmd/hook/crash.h"

#include "lib/base/cleanup.h"

#include <elf.h>
#include <string.h>

void crash_deinit(struct crash *crash)
{
    char *texts[] = {
        crash->name,          crash->executable,      crash->command_line, crash->host_name,
        crash->own_host_name, crash->cgroup,          crash->unit,         crash->user_unit,
        crash->maps,          crash->journal_message, crash->mount_table,  crash->root_path};

    for (size_t i = 0; i < LENGTH(texts); i++)
        free(texts[i]);
    json_object_put(crash->container);
    cleanup_close(&crash->core);
    cleanup_close(&crash->root);
    cleanup_close(&crash->mount_namespace);
    ARRAY_FOR_EACH (file, &crash->deleted_files)
        close(*file);
    free(crash->deleted_files.items);
    free(crash->thread_names.items);
}

void crash_read_status(struct crash *crash, char *text)
{
    AUTO_FILE FILE *file = text ? fmemopen(text, strlen(text), "r") : NULL;
    struct proc_status status = proc_status_read(file, crash->reader.groups, MAX_GROUPS);

    crash->reader.group_count = status.group_count;
    for (int kind = 0; kind < ID_KINDS; kind++)
        crash->privileged |=
            status.uids[kind] != status.uids[ID_REAL] || status.gids[kind] != status.gids[ID_REAL];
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
    /* Types are small, so the first 8 bytes are a large number only in a 32-bit vector, where they
     * include a value. */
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
