/* What a stored report says about each module's files: its `status`, and the warnings about it.
 * `module` is an element of the report's `modules`. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum inquest_module_status module_status_of(json_object *module);
/* Could better files give its frames more names? */
bool module_could_gain_names(json_object *report, json_object *module);
/* Did the report need files of this module that it did not get? */
bool report_lacks_files_of(json_object *report, json_object *module);

/* Updates the status and the warnings once files have been found. `candidate` has the "module", its
 * new "status", the warnings of what is still "lacking" as keys, and whether it "needs_core". */
void module_record_new_files(json_object *report, json_object *candidate);
/* Replaces the advice to supply the module's file, which does not help a stored report. The new
 * warning is the module's path between the two texts. */
void module_warn_core_needed(json_object *report, json_object *module, const char *before_path,
                             const char *after_path);
