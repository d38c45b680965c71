/* Note types that <elf.h> lacks in older C libraries. */
#pragma once

enum { NOTE_CPUCFG = 0xa00, NOTE_LSX = 0xa02, NOTE_LASX = 0xa03, NOTE_LBT = 0xa04 };
