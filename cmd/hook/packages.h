/* The versions of the packages that a crash's code came from, where its files carry no note. */
#pragma once

#include "lib/files/root.h"
#include "report/json_value.h"

/* Gives a `package`, from dpkg's database, to each module that a frame is in and whose installed
 * file is still the build that ran. It parses files: for the sandbox. */
void packages_add(json_object *report, const struct root *root);

/* The descriptor stays the caller's. */
bool file_has_build_id(int fd, const char *build_id);
