/* The managed runtimes whose frames can be read, and what their readers share. */
#pragma once

#include "lib/frames/model.h"
#include "lib/unwind/runtime.h"

/* Sets the unwinder's `runtimes` to those that the process has. */
void runtimes_find(struct unwinder *unwinder);

/* Each gives its reader, in the unwinder's arena; or NULL. Every process is asked about, so one
 * without that runtime must be turned away at next to no cost. */
typedef struct runtime *runtime_finder(struct unwinder *unwinder);
runtime_finder python_find, node_find, java_find, go_find;

/* A reader follows pointers all over the heap, which a compressed core must know as it starts. A
 * wrong hint costs time and never changes a report. */
heap_hinter runtimes_hint_heap;
heap_hinter python_hint_heap, node_hint_heap, java_hint_heap, go_hint_heap;
/* For those: is a file mapped whose name, without its folder, passes the test? */
bool runtime_maps_file(const struct snapshot *snapshot, bool (*is_runtimes)(const char *name));

/* Warns that the program's own frames are not shown. The message starts with the reason: "CPython
 * 3.7 is not supported". */
void runtime_warn_unread(const struct runtime *runtime, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* These give 0 for what cannot be read. */
uint64_t runtime_number(const struct runtime *runtime, uint64_t address, size_t size);
uint64_t runtime_word(const struct runtime *runtime, uint64_t address);

/* Converts `length` characters of Latin-1, UTF-16 or UTF-32, each `width` bytes, to UTF-8 in the
 * unwinder's arena. NULL if they cannot be read, or there are more than MAX_RUNTIME_TEXT. */
enum { MAX_RUNTIME_TEXT = 2048 };
const char *runtime_text(const struct runtime *runtime, uint64_t address, uint64_t length,
                         unsigned width);
