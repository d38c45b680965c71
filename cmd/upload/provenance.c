#include "cmd/upload/provenance.h"

#include "report/labels.h"

#include <string.h>

const char *provenance_host(json_object *report)
{
    return json_get_text(json_get(report, "host"), "name");
}

const char *provenance_version(json_object *report)
{
    const char *executable = json_get_text(json_get(report, "process"), "executable");
    json_object *modules = json_get(report, "modules");

    if (labels_release(report))
        return labels_release(report);
    JSON_FOR_EACH (module, modules)
        if (executable && strcmp(json_get_text_or(module, "path", ""), executable) == 0)
            return json_get_text_or(json_get(module, "package"), "version",
                                    json_get_text(module, "build_id"));
    return NULL;
}

int64_t provenance_time(json_object *report, int64_t latest)
{
    int64_t stated = json_get_number(report, "time");

    return stated > 0 && stated < latest ? stated : latest;
}
