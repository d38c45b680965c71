#include "cmd/hook/container/podman_events.h"

#include "cmd/hook/journal.h"

#include <systemd/sd-journal.h>

/* Not every event has every field. */
enum { MAX_EVENTS = 16 };

static void add_field(json_object *object, const char *key, const char *field, const char *id,
                      uid_t owner)
{
    struct journal journal = {0};
    char id_match[300], user_match[32];

    if (!*id || json_get(object, key))
        return;
    snprintf(id_match, sizeof id_match, "PODMAN_ID=%s", id);
    /* Anyone can log such an entry, but only in their own name. */
    snprintf(user_match, sizeof user_match, "_UID=%u", owner);
    bool ok = sd_journal_open(&journal.handle, SD_JOURNAL_LOCAL_ONLY) >= 0 &&
              sd_journal_add_match(journal.handle, id_match, 0) >= 0 &&
              sd_journal_add_match(journal.handle, user_match, 0) >= 0 &&
              sd_journal_seek_tail(journal.handle) >= 0;
    for (int i = 0;
         ok && i < MAX_EVENTS && !json_get(object, key) && sd_journal_previous(journal.handle) > 0;
         i++) {
        AUTO_FREE char *text = journal_text(&journal, field);
        json_set_text(object, key, text);
    }
    journal_deinit(&journal);
}

void podman_events_add(json_object *object, const struct container *container)
{
    add_field(object, "name", "PODMAN_NAME", container->id, container->owner);
    add_field(object, "image", "PODMAN_IMAGE", container->id, container->owner);
    add_field(object, "pod", "PODMAN_NAME", container->podman_pod, container->owner);
}
