/* systemd-coredump names a core core.COMM.UID.BOOT_ID.PID.MICROSECONDS, with the dots in COMM
 * escaped, and gives it extended attributes. The name survives more kinds of copying. */
#include "cmd/analyze/origin/formats.h"

#include <string.h>

static const char SOURCE[] = "systemd-coredump";

/* Apport names cores in nearly the same way, but with dashes in the boot id, and with the process's
 * start in clock ticks at the end. */
static void add_from_name(json_object *report, const char *name)
{
    char boot_id[33], time[32];

    if (sscanf(name, "core.%*[^.].%*[0-9].%32[0-9a-f].%*[0-9].%31[0-9]", boot_id, time) != 2 ||
        strlen(boot_id) != 32)
        return;
    origin_set_time(report, origin_parse_time(time), SOURCE);
    origin_set(report, "host", "boot_id", boot_id);
}

void systemd_origin_add(json_object *report, const struct core_file *file)
{
    char time[32] = "", host[256] = "";

    if (file->path)
        add_from_name(report, basename(file->path));
    if (file->attribute(file->context, "user.coredump.timestamp", time, sizeof time - 1) > 0)
        origin_set_time(report, origin_parse_time(time), SOURCE);
    if (file->attribute(file->context, "user.coredump.hostname", host, sizeof host - 1) > 0)
        origin_set(report, "host", "name", host);
}
