/* Files that are built into the collector. */
#pragma once

extern const char collector_schema[], collector_schema_2[], collector_query_schema[],
    collector_bugs_schema[], collector_names_schema[], collector_style[];
