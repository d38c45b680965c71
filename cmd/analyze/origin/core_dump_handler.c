/* IBM's core-dump-handler for Kubernetes zips STEM.core together with STEM-dump-info.json, and with
 * what crictl says of the pod, its containers and their images. */
#include "cmd/analyze/origin/formats.h"
#include "lib/base/text.h"
#include "report/json_read.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

static const char SOURCE[] = "core-dump-handler";

struct dump {
    const struct core_folder *folder;
    const char *name;
    int stem_length;
};

bool core_dump_handler_is_record_name(const char *name)
{
    return fnmatch("*-@(dump|pod|ps|image)-info.json", name, FNM_EXTMATCH) == 0;
}

static json_object *read_record(const struct dump *dump, const char *kind)
{
    struct inquest_error ignored;
    char name[PATH_MAX];

    snprintf(name, sizeof name, "%.*s-%s-info.json", dump->stem_length, dump->name, kind);
    AUTO_FREE char *text = dump->folder->read(dump->folder->context, name);
    return text ? json_parse(text, strlen(text), &ignored) : NULL;
}

static json_object *only_element(json_object *array)
{
    return json_count(array) == 1 ? json_object_array_get_idx(array, 0) : NULL;
}

/* Early versions keep crictl's whole answer, which lists each pod whose name holds the host name.
 */
static void add_pod(json_object *report, const struct dump *dump)
{
    AUTO_JSON json_object *record = read_record(dump, "pod");
    json_object *pod = json_get(only_element(json_get(record, "items")) ?: record, "metadata");

    origin_set(report, "container", "pod", json_get_text(pod, "name"));
    origin_set(report, "container", "namespace", json_get_text(pod, "namespace"));
}

/* Of several containers in a pod, nothing says which one crashed. */
static void add_container(json_object *report, const struct dump *dump)
{
    AUTO_JSON json_object *record = read_record(dump, "ps");
    json_object *container = only_element(json_get(record, "containers"));

    if (!container)
        return;
    AUTO_JSON json_object *image = read_record(dump, "0-image") ?: read_record(dump, "image");
    json_object *tags = json_get(image, "repoTags"), *digests = json_get(image, "repoDigests");
    origin_set(report, "container", "id", json_get_text(container, "id"));
    origin_set(report, "container", "name", json_get_text(json_get(container, "metadata"), "name"));
    origin_set(report, "container", "image",
               json_count(tags)      ? json_text_at(tags, 0)
               : json_count(digests) ? json_text_at(digests, 0)
                                     : json_get_text(json_get(container, "image"), "image"));
}

/* Unless it is configured otherwise, the stem starts with UUID-dump-SECONDS-. */
void core_dump_handler_name_add(json_object *report, const char *name)
{
    char time[12];

    if (sscanf(name, "%*8[0-9a-f]-%*4[0-9a-f]-%*4[0-9a-f]-%*4[0-9a-f]-%*12[0-9a-f]-dump-%11[0-9]",
               time) == 1)
        origin_set_time(report, origin_parse_time(time), SOURCE);
}

void core_dump_handler_origin_add(json_object *report, const char *name,
                                  const struct core_folder *folder)
{
    const char *suffix = text_find_last(name, ".core");

    if (!suffix)
        return;
    struct dump dump = {folder, name, (int)(suffix - name)};
    AUTO_JSON json_object *record = read_record(&dump, "dump");
    if (!record)
        return;
    const char *node = json_get_text(record, "node_hostname"),
               *own_name = json_get_text(record, "hostname");

    origin_set_time(report, origin_parse_time(json_get_text(record, "timestamp")), SOURCE);
    if (node && strcmp(node, "unknown") != 0)
        origin_set(report, "host", "name", node);
    /* The handler gets the crashes of the node's own processes too. */
    if (own_name && (!node || strcmp(own_name, node) != 0))
        origin_set(report, "container", "host_name", own_name);
    add_pod(report, &dump);
    add_container(report, &dump);
}
