/* Files that are built into the collector. */
#pragma once

extern const char collector_schema[], collector_style[];
