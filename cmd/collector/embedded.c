#include "cmd/collector/embedded.h"

#define EMBED(name, file)                                                 \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin " \
            "\"cmd/collector/" file "\"\n.byte 0\n.popsection")

EMBED(collector_schema, "database/schema.sql");
EMBED(collector_schema_2, "database/schema_2.sql");
EMBED(collector_query_schema, "query/schema.sql");
EMBED(collector_bugs_schema, "bugs/schema.sql");
EMBED(collector_names_schema, "names/schema.sql");
EMBED(collector_style, "pages/style.css");
