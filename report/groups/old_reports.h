/* Reports that another version of inquest signed. */
#pragma once

#include "report/json_value.h"
#include "report/rules.h"

/* Gives the report a signature of this version, unless it has one: that may come from its host's
 * own rules. An older signature's hash is kept, as `previous_hash`. */
void report_update_signature(json_object *report);

/* Likewise, and applies rules to a report that has left its host. */
void report_sign_received(json_object *report, const struct rules *rules);

/* Was it worked out before this version of the signature? Then it may lack what the signature is
 * now made from, and outline.h says what it can still be matched by. */
bool report_is_old(json_object *report);
bool signature_is_old(json_object *signature);

/* A privileged process's report leaves its host without the `detail` that it was signed with. */
bool report_hides_detail(json_object *report);

/* Does signature `before` name the function in which `after` says that the bug struck? If not, it
 * named only a way of dying, and its other crashes may be of any bug. */
bool signature_names_same_bug(json_object *before, json_object *after);

/* Its bytes are the same on any host. 0 for no text. */
uint32_t portable_hash(const char *text);

/* Hashes of a function's name, or of an entry of a signature's `frames`. Versions differ in how
 * they spell a name's scopes, and version 1 left out those of Fortran, D and Zig. */
struct name_hashes {
    uint32_t whole, last_part;
} name_hashes(const char *name, const char *file);
