#include "report/module_status.h"

#include "report/report.h"
#include "report/stored_fault.h"

#include <string.h>

enum inquest_module_status module_status_of(json_object *module)
{
    enum inquest_module_status status = INQUEST_MODULE_DEBUG_INFO;

    while (status > INQUEST_MODULE_NOT_NEEDED &&
           strcmp(inquest_module_status_name(status), json_get_text_or(module, "status", "")) != 0)
        status--;
    return status;
}

/* The first release did not say which module a warning is about. */
static bool is_warning(json_object *warning, const char *code, json_object *module,
                       bool or_unattributed)
{
    return strcmp(json_get_text_or(warning, "code", ""), code) == 0 &&
           (json_get(warning, "module")
                ? json_object_equal(json_get(warning, "module"), json_get(module, "path")) &&
                      json_object_equal(json_get(warning, "build_id"), json_get(module, "build_id"))
                : or_unattributed);
}

bool module_could_gain_names(json_object *report, json_object *module)
{
    json_object *warnings = json_get(report, "warnings");

    if (!json_get_text(module, "build_id") || !json_get_text(module, "start"))
        return false;
    JSON_FOR_EACH (warning, warnings)
        if (is_warning(warning, "missing-debug-file", module, true))
            return true;
    return module_status_of(module) != INQUEST_MODULE_DEBUG_INFO;
}

static void drop_warnings(json_object *report, const char *code, json_object *module)
{
    json_object *warnings = json_get(report, "warnings");

    for (size_t i = json_count(warnings); i-- > 0;)
        if (is_warning(json_object_array_get_idx(warnings, i), code, module, false))
            json_object_array_del_idx(warnings, i, 1);
}

static void warn_once(json_object *report, const char *code, const char *message,
                      json_object *module)
{
    json_object *warnings = json_get(report, "warnings");

    JSON_FOR_EACH (warning, warnings)
        if (strcmp(json_get_text_or(warning, "message", ""), message) == 0)
            return;
    json_object *warning = report_add_warning(report, code, message);
    json_set_text(warning, "module", json_get_text(module, "path"));
    json_set_text(warning, "build_id", json_get_text(module, "build_id"));
}

void module_warn_core_needed(json_object *report, json_object *module, const char *before_path,
                             const char *after_path)
{
    AUTO_FREE char *message = NULL;

    if (asprintf(&message, "%s%s%s", before_path, json_get_text_or(module, "path", ""),
                 after_path) < 0)
        return;
    drop_warnings(report, "missing-file", module);
    drop_warnings(report, "build-mismatch", module);
    warn_once(report, "core-needed", message, module);
}

void module_record_new_files(json_object *report, json_object *candidate)
{
    json_object *module = json_get(candidate, "module");

    json_set_text(module, "status", json_get_text(candidate, "status"));
    json_set_text(module, "matched_by", "build-id");
    drop_warnings(report, "missing-debug-file", module);
    json_object_object_foreach (json_get(candidate, "lacking"), lack, unused) {
        (void)unused;
        warn_once(report, "missing-debug-file", lack, module);
    }
    if (json_get_flag(candidate, "needs_core"))
        module_warn_core_needed(
            report, module, "the frames in ",
            " have been named since, but the stacks and the cause were worked out "
            "without its files, and may be wrong or incomplete; analyse the core again");
}

bool report_lacks_files_of(json_object *report, json_object *module)
{
    json_object *warnings = json_get(report, "warnings");
    enum inquest_module_status status = module_status_of(module);

    JSON_FOR_EACH (warning, warnings)
        if (is_warning(warning, "missing-debug-file", module, false))
            return true;
    return (status != INQUEST_MODULE_NOT_NEEDED && status != INQUEST_MODULE_DEBUG_INFO) ||
           report_fault_needs_code(report, module);
}
