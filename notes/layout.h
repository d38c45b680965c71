/* Where each architecture keeps its registers in a core's notes. */
#pragma once

#include "notes/bytes.h"

#include <elf.h>

enum { GENERAL_REGISTERS_MAX_SIZE = 384 };

/* One register, or with a `count`, a row of them named NAME<first>, NAME<first + 1> and so on.
 * Lists of these end with a null name. */
struct register_run {
    const char *name;
    uint16_t offset;
    uint8_t size;
    uint8_t count;
    uint8_t first;
};

/* A per-thread note other than PRSTATUS. Lists of these end with a null owner. */
struct register_set {
    const char *owner;
    uint32_t type;
    uint16_t size; /* the least: kernels append to notes */
    const struct register_run *registers;
    bool needed_for_unwinding;
};

struct note_layout {
    const char *arch;
    uint16_t machine;
    struct byte_format format;
    uint16_t general_size; /* of pr_reg */
    const struct register_run *general;
    const struct register_set *sets;
};

extern const struct note_layout note_layout_aarch64, note_layout_arm, note_layout_i386,
    note_layout_loongarch64, note_layout_ppc64le, note_layout_riscv64, note_layout_s390x,
    note_layout_x86_64;
