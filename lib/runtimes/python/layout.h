/* Where each version of CPython keeps what a traceback needs. */
#pragma once

#include "lib/runtimes/runtimes.h"

/* Offsets in bytes, each from the start of the struct that its name starts with. */
enum python_field {
    RUNTIME_INTERPRETERS,
    RUNTIME_MAIN_THREAD, /* up to 3.9 */
    RUNTIME_GIL,         /* up to 3.11 */
    INTERPRETER_NEXT,
    INTERPRETER_THREADS,
    INTERPRETER_GIL,     /* a pointer, from 3.12 */
    INTERPRETER_OWN_GIL, /* from 3.13, which counts the GIL's fields from the interpreter */
    GIL_HOLDER,
    GIL_LOCKED,
    THREAD_NEXT,
    THREAD_PTHREAD, /* up to 3.9 */
    THREAD_FRAME,   /* but for 3.11 and 3.12, where the innermost C frame has it */
    THREAD_C_FRAME, /* 3.10 to 3.12: a record on the C stack, for each call of the evaluator */
    C_FRAME_PREVIOUS,
    C_FRAME_FRAME,
    FRAME_CALLER,
    FRAME_CODE,
    FRAME_POSITION,
    FRAME_OWNER,
    FRAME_BYTECODE_COPY, /* the index of its thread's copy, in a free-threaded build */
    CODE_FILE,
    CODE_NAME,
    CODE_FIRST_LINE,
    CODE_LINE_TABLE,
    CODE_BYTECODE,
    CODE_BYTECODE_COPIES,
    OBJECT_TYPE,
    TYPE_NAME,
    BYTES_SIZE,
    BYTES_DATA,
    STRING_LENGTH,
    STRING_FLAGS,
    STRING_ASCII_TEXT,
    PYTHON_FIELD_COUNT,
};

struct python_layout {
    unsigned minor; /* 11 for 3.11 */
    bool is_free_threaded;
    uint32_t offsets[PYTHON_FIELD_COUNT];
};

/* `address` is that of _PyRuntime. False, with a warning, for a version or an architecture that is
 * not known. */
bool python_layout_read(const struct runtime *runtime, struct module *module, uint64_t address,
                        struct python_layout *layout);
