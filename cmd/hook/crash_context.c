#include "cmd/hook/crash_context.h"

#include "cmd/hook/system_file.h"
#include "lib/base/table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <xxhash.h>

/* The user and the pid come from the system, so no core can take the id of another's crash. */
static void set_id(json_object *report, const struct crash *crash)
{
    char text[160];

    snprintf(text, sizeof text, "%.32s %s %" PRIu64 " %d %u", json_get_text_or(report, "id", ""),
             crash->boot_id, crash->microseconds, crash->pid, crash->uid);
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64, (uint64_t)hash.high64,
             (uint64_t)hash.low64);
    json_set_text(report, "id", text);
}

static json_object *build_system(void)
{
    static const char *const keys[][2] = {
        {"ID", "id"}, {"VERSION_ID", "version"}, {"PRETTY_NAME", "name"}};
    AUTO_FREE char *text = system_file_read(AT_FDCWD, "/etc/os-release", NULL);

    if (!text && !(text = system_file_read(AT_FDCWD, "/usr/lib/os-release", NULL)))
        return NULL;
    json_object *system = json_object_new_object();
    for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, "=");
        if (value && (*value == '"' || *value == '\'')) {
            *strchrnul(value + 1, *value) = '\0';
            value++;
        }
        for (size_t i = 0; i < LENGTH(keys); i++)
            if (strcmp(key, keys[i][0]) == 0)
                json_set_text(system, keys[i][1], value);
    }
    return system;
}

static json_object *build_host(const struct crash *crash)
{
    json_object *host = json_object_new_object();
    struct utsname kernel = {0};

    uname(&kernel);
    json_set_text(host, "name",
                  crash->host_name || crash->is_remote ? crash->host_name : kernel.nodename);
    json_set_text(host, "boot_id", *crash->boot_id ? crash->boot_id : NULL);
    if (is_this_boot(crash->boot_id))
        json_set_text(host, "kernel", kernel.release);
    if (!crash->is_remote)
        json_set(host, "os", build_system());
    return host;
}

static json_object *build_container(const struct crash *crash)
{
    json_object *object =
        crash->container ? json_object_get(crash->container) : json_object_new_object();

    json_set_text(object, "host_name", crash->own_host_name);
    return object;
}

static void name_threads(json_object *threads, const struct crash *crash)
{
    CLEANUP(table_deinit) struct table by_tid = {0};

    ARRAY_FOR_EACH (name, &crash->thread_names)
        table_put(&by_tid, (uint32_t)name->tid, name->text);
    JSON_FOR_EACH (thread, threads)
        json_set_text(thread, "name", table_get(&by_tid, (uint32_t)json_get_number(thread, "tid")));
}

void crash_context_add(json_object *report, const struct crash *crash)
{
    json_object *process = json_get(report, "process");

    set_id(report, crash);
    json_set_number(process, "uid", crash->uid);
    json_set_number(process, "host_pid", crash->pid);
    json_set_flag(process, "privileged", crash->privileged);
    json_set_number(report, "time", (int64_t)(crash->microseconds / 1000000));
    json_set(report, "host", build_host(crash));
    json_set_text(report, "unit", crash->unit);
    json_set_text(report, "user_unit", crash->user_unit);
    name_threads(json_get(report, "threads"), crash);
    if (crash->contained || crash->container)
        json_set(report, "container", build_container(crash));
}
