#include "cmd/hook/backlog.h"

#include "cmd/hook/config.h"
#include "cmd/hook/crash_from_journal.h"

#include <string.h>
#include <xxhash.h>

enum { MAX_ENTRIES = 20000 };

void backlog_init(struct backlog *backlog, struct journal *journal)
{
    json_object *done = json_get(journal->position, "done");

    *backlog = (struct backlog){journal, json_object_new_object()};
    for (size_t i = 0; i < json_count(done); i++)
        json_object_object_add(backlog->done_earlier, json_text_at(done, i), NULL);
}

static void entry_destroy(struct backlog_entry *entry)
{
    free(entry->mark.cursor);
    json_object_put(entry->container);
    free(entry);
}

void backlog_deinit(struct backlog *backlog)
{
    ARRAY_FOR_EACH (entry, &backlog->entries)
        entry_destroy(*entry);
    free(backlog->entries.items);
    json_object_put(backlog->done_earlier);
}

bool backlog_is_full(const struct backlog *backlog)
{
    return backlog->entries.count >= MAX_ENTRIES;
}

static uint64_t hash_program(struct journal *journal, json_object *container)
{
    AUTO_FREE char *executable = journal_text(journal, "COREDUMP_EXE");
    const char *texts[] = {executable ? executable : "", json_get_text_or(container, "image", "")};
    /* The sender counts too, or a forged entry could queue ahead of another user's program. */
    uint64_t hash = (uint64_t)journal_number(journal, "COREDUMP_UID") << 32 ^
                    (uint64_t)journal_number(journal, "_UID");

    for (size_t i = 0; i < LENGTH(texts); i++)
        hash = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), hash);
    return hash;
}

/* Moves the position past the entries at the front that are done. */
static void drop_done_entries(struct backlog *backlog)
{
    struct backlog_entry **entries = backlog->entries.items;
    size_t count = 0;

    for (; count < backlog->entries.count && entries[count]->stage == ENTRY_DONE; count++) {
        journal_advance(backlog->journal, &entries[count]->mark);
        entry_destroy(entries[count]);
    }
    backlog->entries.count -= count;
    if (count)
        memmove(entries, entries + count, backlog->entries.count * sizeof(struct backlog_entry *));
}

bool backlog_add(struct backlog *backlog, const char *runtime_folder)
{
    struct backlog_entry *entry = calloc(1, sizeof *entry);

    if (!entry || !ARRAY_PUSH(&backlog->entries, entry)) {
        free(entry);
        return false;
    }
    if (!journal_mark(backlog->journal, &entry->mark))
        return false;
    backlog->is_at_end = false;
    if (json_object_object_get_ex(backlog->done_earlier, entry->mark.cursor, NULL)) {
        json_object_object_del(backlog->done_earlier, entry->mark.cursor);
        entry->stage = ENTRY_DONE;
        drop_done_entries(backlog);
        return true;
    }
    /* The names are read now, as the container may be removed while the entry waits. */
    entry->container = container_from_journal(backlog->journal, runtime_folder);
    entry->program = hash_program(backlog->journal, entry->container);
    for (size_t i = backlog->entries.count - 1; i-- && !entry->is_repeat;)
        entry->is_repeat = backlog->entries.items[i]->program == entry->program &&
                           backlog->entries.items[i]->stage != ENTRY_DONE;
    return true;
}

/* A cursor that is still in `done_earlier` is of an entry that has been vacuumed. */
void backlog_reach_end(struct backlog *backlog)
{
    backlog->is_at_end = true;
    json_object_put(backlog->done_earlier);
    backlog->done_earlier = json_object_new_object();
}

/* A program's crashes are analysed one at a time and in order, so a crash loop takes one slot.
 * A program's first crash goes ahead of any repeat, and repeats leave the last slot free. */
struct backlog_entry *backlog_next(const struct backlog *backlog, unsigned slots)
{
    uint64_t running[MAX_ANALYSES];
    unsigned count = 0, repeats = 0;
    struct backlog_entry *repeat = NULL;

    ARRAY_FOR_EACH (entry, &backlog->entries)
        if ((*entry)->stage == ENTRY_RUNNING && count < MAX_ANALYSES) {
            running[count++] = (*entry)->program;
            repeats += (*entry)->is_repeat;
        }
    if (count >= slots)
        return NULL;
    ARRAY_FOR_EACH (entry, &backlog->entries) {
        bool may_start = (*entry)->stage == ENTRY_WAITING;
        for (unsigned i = 0; i < count; i++)
            may_start &= running[i] != (*entry)->program;
        if (may_start && !(*entry)->is_repeat)
            return *entry;
        if (may_start && !repeat)
            repeat = *entry;
    }
    return !repeats || repeats + 1 < slots ? repeat : NULL;
}

json_object *backlog_finish(struct backlog *backlog, struct backlog_entry *finished)
{
    json_object *done = json_set(backlog->journal->position, "done", json_object_new_array());

    finished->stage = ENTRY_DONE;
    drop_done_entries(backlog);
    json_object_object_foreach (backlog->done_earlier, cursor, nothing) {
        (void)nothing;
        json_append(done, json_text(cursor));
    }
    ARRAY_FOR_EACH (entry, &backlog->entries)
        if ((*entry)->stage == ENTRY_DONE)
            json_append(done, json_text((*entry)->mark.cursor));
    return backlog->journal->position;
}
