/* The fields of an Apport crash file. None of them names the host. */
#include "cmd/analyze/origin/formats.h"

#include <time.h>

/* The date is asctime()'s, with no time zone. It is read in the local one, as Apport itself does.
 */
static int64_t parse_date(const char *text)
{
    struct tm parts = {.tm_isdst = -1};

    return text && strptime(text, "%a %b %d %H:%M:%S %Y", &parts) ? mktime(&parts) : 0;
}

void apport_origin_add(json_object *report, struct inquest_process *process)
{
    const char *system = inquest_apport_field(process, "Uname"),
               *package = inquest_apport_field(process, "Package");
    char kernel[128], name[128], version[128] = "";

    origin_set_time(report, parse_date(inquest_apport_field(process, "Date")), "apport");
    origin_set_system(report, inquest_apport_field(process, "DistroRelease"));
    if (system && sscanf(system, "Linux %127s", kernel) == 1)
        origin_set(report, "host", "kernel", kernel);
    /* "NAME VERSION [modified: FILE]", or "NAME (not installed)". Where a script crashed, it is the
     * script's package, and the program in the core is the interpreter. */
    if (package && !inquest_apport_field(process, "InterpreterPath") &&
        sscanf(package, "%127s %127[^ ([]", name, version) >= 1)
        origin_set_package(report, "deb", name, version,
                           inquest_apport_field(process, "PackageArchitecture"));
}
