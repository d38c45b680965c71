/* Scope-exit clean-up for JSON values and streams. */
#pragma once

#include "lib/base/cleanup.h"

#include <json.h>
#include <stdio.h>

#define AUTO_JSON CLEANUP(cleanup_json)
#define AUTO_FILE CLEANUP(cleanup_file)

static inline void cleanup_json(json_object **object)
{
    json_object_put(*object);
}

static inline void cleanup_file(FILE **file)
{
    if (*file)
        fclose(*file);
}
