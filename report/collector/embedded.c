#include "report/collector/embedded.h"

__asm__(".pushsection .rodata\n"
        ".globl collector_schema, collector_style\n"
        "collector_schema: .incbin \"report/collector/schema.sql\"\n"
        ".byte 0\n"
        "collector_style: .incbin \"report/collector/style.css\"\n"
        ".byte 0\n"
        ".popsection");
