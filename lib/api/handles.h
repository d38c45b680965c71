/* What is behind the public header's opaque types. */
#pragma once

#include "lib/base/shortage.h"
#include "lib/frames/model.h"

struct inquest_session {
    struct finder finder;
    struct image_set images;
    bool (*allow_values)(void *context, const char *module); /* may be NULL */
    const struct source_folders *source_folders;             /* listed on first use */
    bool out_of_memory;
    bool keeps_registers_for_values; /* and only for those: `all_registers` was not asked for */
};

/* First in each public function that can allocate. */
#define ENTER_SESSION(session) WATCH_FOR_SHORTAGE(&(session)->out_of_memory)

/* False if the build's files are not to be found. */
bool session_find_place(struct inquest_session *session, const struct inquest_place *place,
                        struct code_place *found);

/* The same, but it downloads the binary even if there is a debug file. */
bool session_find_code(struct inquest_session *session, const struct inquest_place *place,
                       struct code_place *found);

struct inquest_process {
    struct inquest_session *session;
    struct snapshot snapshot;
    struct module_map modules;
    struct unwinder unwinder;
    struct frame_model frames;
    struct inquest_info info;
    const struct inquest_verdict *verdict;
    const struct inquest_test *test; /* the last that was asked for */
};

/* A process with nothing in it yet, for inquest_close() to free. NULL when out of memory. */
struct inquest_process *process_create(struct inquest_session *session);

/* Lays out a record's general registers as NT_PRSTATUS does. False if the record lacks one. */
bool record_read_registers(const struct inquest_record *record, const struct note_layout *layout,
                           uint8_t *general);
