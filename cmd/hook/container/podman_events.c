#include "cmd/hook/container/podman_events.h"

#include "cmd/hook/journal.h"

#include <systemd/sd-journal.h>

/* Not every event has every field. */
enum { MAX_EVENTS = 16 };

/* From the latest event of that container or pod that has the field. A copy to free, or NULL. */
static char *find_field(struct journal *journal, const char *id, uid_t owner, const char *field)
{
    char id_match[300], user_match[32], *text = NULL;

    snprintf(id_match, sizeof id_match, "PODMAN_ID=%s", id);
    /* Anyone can log such an entry, but only in their own name. */
    snprintf(user_match, sizeof user_match, "_UID=%u", owner);
    sd_journal_flush_matches(journal->handle);
    bool ok = sd_journal_add_match(journal->handle, id_match, 0) >= 0 &&
              sd_journal_add_match(journal->handle, user_match, 0) >= 0 &&
              sd_journal_seek_tail(journal->handle) >= 0;
    for (int i = 0; ok && !text && i < MAX_EVENTS && sd_journal_previous(journal->handle) > 0; i++)
        text = journal_text(journal, field);
    return text;
}

void podman_events_add(json_object *object, const struct container *container)
{
    CLEANUP(journal_deinit) struct journal journal = {0};
    uid_t owner = container->owner;

    if (sd_journal_open(&journal.handle, SD_JOURNAL_LOCAL_ONLY) < 0)
        return;
    AUTO_FREE char *name = find_field(&journal, container->id, owner, "PODMAN_NAME");
    AUTO_FREE char *image = find_field(&journal, container->id, owner, "PODMAN_IMAGE");
    AUTO_FREE char *pod_id = find_field(&journal, container->id, owner, "PODMAN_POD_ID");
    AUTO_FREE char *pod = pod_id ? find_field(&journal, pod_id, owner, "PODMAN_NAME") : NULL;

    if (!json_get(object, "name"))
        json_set_text(object, "name", name);
    if (!json_get(object, "image"))
        json_set_text(object, "image", image);
    json_set_text(object, "pod", pod);
}
