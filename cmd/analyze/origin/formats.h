/* The tools whose records are read, and how they fill in a report. */
#pragma once

#include "cmd/analyze/origin/origin.h"

/* The small files in a core's folder. */
struct core_folder {
    /* The text of the file with this name, for the caller to free; or NULL. */
    char *(*read)(const void *context, const char *name);
    const void *context;
};

void systemd_origin_add(json_object *report, const struct core_file *file);
void apport_origin_add(json_object *report, struct inquest_process *process);

void abrt_origin_add(json_object *report, const char *name, const struct core_folder *folder);
bool abrt_is_record_name(const char *name);

void core_dump_handler_name_add(json_object *report, const char *name);
void core_dump_handler_origin_add(json_object *report, const char *name,
                                  const struct core_folder *folder);
bool core_dump_handler_is_record_name(const char *name);

/* Seconds since 1970, from those or from microseconds. 0 unless the text is just such a number. */
int64_t origin_parse_time(const char *text);

/* These leave out what is empty or implausible. `source` and the keys must be literals. */
void origin_set_time(json_object *report, int64_t time, const char *source);
void origin_set(json_object *object, const char *part, const char *key, const char *text);
void origin_set_system(json_object *report, const char *name);
/* Of the program, unless its own note names one. */
void origin_set_package(json_object *report, const char *type, const char *name,
                        const char *version, const char *architecture);
