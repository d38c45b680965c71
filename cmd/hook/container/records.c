#include "cmd/hook/container/records.h"

#include "cmd/hook/cgroup.h"
#include "cmd/hook/container/bolt.h"
#include "cmd/hook/container/host_paths.h"
#include "cmd/hook/container/podman_events.h"
#include "cmd/hook/file_user.h"
#include "cmd/hook/system_file.h"
#include "cmd/isolate/sandbox.h"
#include "lib/base/array.h"
#include "report/json_read.h"

#include <fcntl.h>
#include <pwd.h>

enum { MAX_RECORD_SIZE = 8 << 20, MAX_TEXT_LENGTH = 400 };

/* The label that the kubelet gives a container, as a key within `object`. */
#define KUBERNETES(object, label) object ">io.kubernetes." label

enum format {
    JSON_OF_ONE, /* a document for each container */
    JSON_OF_ALL, /* an array of objects, each with an "id" */
    BOLT,        /* buckets v1, NAMESPACE, containers, ID */
};

/* Each field lists alternatives, with spaces between them; the first that exists is used.
 * In a path, "~" is the home of a rootless container's owner, and "%" is the container's id.
 * In a key, "a>b" is the member b of the object a. */
static const struct runtime {
    const char *runtime, *folders, *files;
    enum format format;
    const char *name, *image, *pod, *namespace;
} runtimes[] = {
    {"docker", "/var/lib/docker /var/snap/docker/common/var-lib-docker ~/.local/share/docker",
     "containers/%/config.v2.json", JSON_OF_ONE,
     KUBERNETES("Config>Labels", "container.name") " Name", "Config>Image",
     KUBERNETES("Config>Labels", "pod.name"), KUBERNETES("Config>Labels", "pod.namespace")},
    {"containerd",
     "/var/lib/containerd /var/lib/rancher/k3s/agent/containerd "
     "/var/lib/rancher/rke2/agent/containerd /var/lib/k0s/containerd "
     "/var/snap/microk8s/common/var/lib/containerd",
     "io.containerd.metadata.v1.bolt/meta.db", BOLT,
     KUBERNETES("labels", "container.name") " labels>nerdctl/name", "image",
     KUBERNETES("labels", "pod.name"), KUBERNETES("labels", "pod.namespace")},
    {"cri-o", "/run/containers/storage /var/lib/containers/storage",
     "overlay-containers/%/userdata/config.json", JSON_OF_ONE,
     KUBERNETES("annotations", "container.name"), KUBERNETES("annotations", "cri-o.ImageName"),
     KUBERNETES("annotations", "pod.name"), KUBERNETES("annotations", "pod.namespace")},
    {"podman",
     "/var/lib/containers/storage /run/containers/storage ~/.local/share/containers/storage",
     "overlay-containers/containers.json overlay-containers/volatile-containers.json "
     "vfs-containers/containers.json vfs-containers/volatile-containers.json "
     "btrfs-containers/containers.json btrfs-containers/volatile-containers.json",
     JSON_OF_ALL, "names", "metadata>image-name"},
};

struct lookup {
    struct container container;
    const char *home; /* of its owner, if it is rootless */
    struct arena arena;
    json_object *record;
};

static char *copy_bytes(struct arena *arena, struct bytes bytes)
{
    return bytes_left(&bytes) && bytes_left(&bytes) <= MAX_TEXT_LENGTH
               ? arena_copy(arena, bytes.at, bytes_left(&bytes))
               : NULL;
}

static bool add_label(void *context, const struct bolt_item *item)
{
    struct lookup *lookup = context;
    const char *key = copy_bytes(&lookup->arena, item->key);

    if (key)
        json_set_text(json_get(lookup->record, "labels"), key,
                      copy_bytes(&lookup->arena, item->value));
    return false;
}

static bool read_from_namespace(void *context, const struct bolt_item *namespace)
{
    struct lookup *lookup = context;
    const char *wanted = lookup->container.containerd_namespace,
               *name = copy_bytes(&lookup->arena, namespace->key);
    struct bolt_item found =
        bolt_get(bolt_get(namespace->bucket, "containers").bucket, lookup->container.id);

    if (!bytes_left(&found.key) || !name || (*wanted && strcmp(wanted, name) != 0))
        return false;
    lookup->record = json_object_new_object();
    json_set_text(lookup->record, "image",
                  copy_bytes(&lookup->arena, bolt_get(found.bucket, "image").value));
    json_set(lookup->record, "labels", json_object_new_object());
    bolt_find(bolt_get(found.bucket, "labels").bucket, add_label, lookup);
    return true;
}

static void read_json(struct lookup *lookup, enum format format, int file)
{
    struct inquest_error ignored;
    size_t size;
    AUTO_FREE char *text = system_file_read_regular(file, MAX_RECORD_SIZE, &size);
    AUTO_JSON json_object *document = text ? json_parse(text, size, &ignored) : NULL;

    if (format == JSON_OF_ONE)
        lookup->record = json_object_get(document);
    JSON_FOR_EACH (record, document)
        if (!lookup->record &&
            strcmp(json_get_text_or(record, "id", ""), lookup->container.id) == 0)
            lookup->record = json_object_get(record);
}

static void read_file(struct lookup *lookup, enum format format, const char *folder, char *name)
{
    const char *before_id = strsep(&name, "%"),
               *path = arena_format(&lookup->arena, "%s%s/%s%s%s",
                                    *folder == '~' ? lookup->home : "", folder + (*folder == '~'),
                                    before_id, name ? lookup->container.id : "", name ? name : "");
    AUTO_CLOSE int path_only = path ? open(path, O_PATH | O_CLOEXEC) : -1;
    AUTO_CLOSE int file = reopen_regular(path_only);

    if (file >= 0 && format == BOLT)
        bolt_find(bolt_get(bolt_open(file, &lookup->arena), "v1").bucket, read_from_namespace,
                  lookup);
    else if (file >= 0)
        read_json(lookup, format, file);
}

static void read_folder(struct lookup *lookup, const struct runtime *runtime, const char *folder)
{
    char *files = arena_string(&lookup->arena, runtime->files);

    /* A user can give their own control groups any name. So a rootless container is sought only in
     * its owner's home, and never in root's records. */
    if ((*folder == '~') != (lookup->home != NULL))
        return;
    for (char *file; !lookup->record && (file = strsep(&files, " "));)
        read_file(lookup, runtime->format, folder, file);
}

/* The text at "a>b>c". An array stands for its first element. A text that is met before the last
 * key is parsed as JSON, as podman's "metadata" needs. */
static json_object *follow_keys(json_object *value, char *keys)
{
    const char *text = json_object_is_type(value, json_type_string) ? json_object_get_string(value)
                       : json_count(value)                          ? json_text_at(value, 0)
                                                                    : NULL;

    if (!keys)
        /* Docker's names start with a slash. */
        return text && *text && strlen(text) <= MAX_TEXT_LENGTH ? json_text(text + (*text == '/'))
                                                                : NULL;
    AUTO_JSON json_object *parsed = text ? json_tokener_parse(text) : NULL;
    const char *key = strsep(&keys, ">");
    return follow_keys(json_get(text ? parsed : value, key), keys);
}

static json_object *find_text(struct lookup *lookup, const char *alternatives)
{
    char *rest = alternatives ? arena_string(&lookup->arena, alternatives) : NULL;
    json_object *text = NULL;

    for (char *keys; !text && (keys = strsep(&rest, " "));)
        text = follow_keys(lookup->record, keys);
    return text;
}

static const struct runtime *find_record(struct lookup *lookup, const char *extra_folder)
{
    for (const struct runtime *runtime = runtimes; runtime < runtimes + LENGTH(runtimes);
         runtime++) {
        if (lookup->container.runtime && strcmp(lookup->container.runtime, runtime->runtime) != 0)
            continue;
        char *folders = arena_string(&lookup->arena, runtime->folders);
        if (*extra_folder)
            read_folder(lookup, runtime, extra_folder);
        for (const char *folder; (folder = strsep(&folders, " "));)
            read_folder(lookup, runtime, folder);
        if (lookup->record)
            return runtime;
    }
    return NULL;
}

static json_object *build_identity(const struct container *container)
{
    json_object *object = container->is_guess ? NULL : json_object_new_object();

    if (object) {
        json_set_text(object, "runtime", container->runtime);
        json_set_text(object, "id", container->id);
    }
    return object;
}

json_object *container_identify(const char *cgroup)
{
    struct container container;

    return cgroup_container(cgroup, &container) ? build_identity(&container) : NULL;
}

json_object *container_look_up(const char *cgroup, const char *extra_folder)
{
    struct lookup lookup = {0};
    const struct container *container = &lookup.container;

    if (!cgroup_container(cgroup, &lookup.container))
        return NULL;
    const struct passwd *owner = container->owner ? getpwuid(container->owner) : NULL;
    if (container->owner) {
        lookup.home = owner ? owner->pw_dir : "/nonexistent";
        file_user_set(container->owner, NOBODY);
    }
    const struct runtime *runtime = find_record(&lookup, extra_folder);
    file_user_reset();

    if (runtime) {
        lookup.container.runtime = runtime->runtime;
        lookup.container.is_guess = false;
    }
    json_object *object = build_identity(container);
    if (runtime) {
        json_set(object, "name", find_text(&lookup, runtime->name));
        json_set(object, "image", find_text(&lookup, runtime->image));
        json_set(object, "pod", find_text(&lookup, runtime->pod));
        json_set(object, "namespace", find_text(&lookup, runtime->namespace));
    }
    if (container->runtime && strcmp(container->runtime, "podman") == 0)
        podman_events_add(object, container);
    json_object_put(lookup.record);
    arena_deinit(&lookup.arena);
    return object;
}
