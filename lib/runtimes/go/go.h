/* Go. Its frames are native ones, which lib/elf/go_table.h names. This folder adds what needs the
 * process's memory: its several stacks, its goroutines, and why it ended. */
#pragma once

#include "lib/elf/go_table.h"
#include "lib/runtimes/runtimes.h"
#include "lib/triage/first_fault.h"

/* Members of the runtime's structs: g is a goroutine, and m a thread. */
enum go_field {
    G_STACK,
    G_PANIC,
    G_M,
    G_LOCKED_M,
    G_SAVED,
    G_SYSCALL_SP,
    G_SYSCALL_PC,
    G_STATUS,
    G_ID,
    G_WAIT_REASON,
    G_SIGNAL,
    G_SIGNAL_CODE,
    G_SIGNAL_ADDRESS,
    G_SIGNAL_PC,
    G_CREATOR,
    SAVED_SP,
    SAVED_PC,
    SAVED_G,
    SAVED_LINK,
    M_SYSTEM_G,
    PANIC_VALUE,
    PANIC_EARLIER,
    PANIC_RECOVERED,
    PANIC_IS_EXIT,
    PANIC_RAISED_AGAIN, /* from Go 1.25; this and those after it may be absent */
    G_PARENT_ID,
    TEST_NAME, /* of testing.common */
    TEST_START,
    GO_FIELD_COUNT,
};

struct go_type {
    unsigned kind;
    uint64_t size;
    char name[128];
};

/* A goroutine that has a thread. */
struct go_bound {
    uint64_t g;
    struct go_range stack;
    uint64_t system_g; /* stands for the thread's own stack, on which C and the scheduler run */
};

struct go {
    struct runtime runtime;
    struct module *module;
    const struct go_module *tables;
    uint64_t word_size;
    struct table sites; /* struct go_site, by lookup address */

    /* Set by go_read_scheduler(). */
    bool scheduler_sought;
    struct go_place {
        uint64_t offset, size; /* the size is 0 for a member that is absent */
    } fields[GO_FIELD_COUNT];
    uint64_t all_gs, g_count;
    ARRAY(struct go_bound) bound;

    bool goroutines_sought;
    ARRAY(struct inquest_goroutine *) goroutines;
};

/* types.c. False if the program does not describe the runtime's structs. */
bool go_read_fields(struct go *go);
/* False if the program has no tests. */
bool go_read_test_fields(struct go *go);
struct go_type go_read_type(const struct go *go, uint64_t address);
/* 0 for what is absent or cannot be read. */
uint64_t go_field(const struct go *go, uint64_t object, enum go_field field);

/* scheduler.c. False if there is no list of goroutines to be found. */
bool go_read_scheduler(struct go *go);
uint64_t go_g_at(const struct go *go, uint64_t index);
struct go_range go_stack_of(const struct go *go, uint64_t g);
/* A register that the goroutine saved when it last left its stack. */
uint64_t go_saved(const struct go *go, uint64_t g, enum go_field field);
/* The goroutine with a thread whose stack holds the address, or NULL. */
const struct go_bound *go_bound_at(struct go *go, uint64_t address);
/* Calls `visit` with each word of a range of the module and the two after it. */
void go_search(struct go *go, struct go_range range,
               void (*visit)(struct go *go, uint64_t address, const uint64_t words[3],
                             void *context),
               void *context);

static inline bool go_range_holds(struct go_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* step.c */
enum inquest_step go_step(struct runtime *runtime, const struct frame *frame, struct frame *caller);

/* frame.c. The frame in which a goroutine will go on. `link` is 0 if it is not known. */
void go_resume(struct go *go, uint64_t pc, uint64_t sp, uint64_t link, struct frame *frame);

/* goroutines.c */
const struct inquest_goroutine *go_goroutine(struct runtime *runtime, struct frame_model *model,
                                             size_t index);
bool go_is_alive(const struct go *go, uint64_t g);
/* The frame in which a goroutine that is not running will go on. False if that is not on its stack.
 */
bool go_find_innermost(struct go *go, uint64_t g, struct frame *frame);

/* tests.c */
bool go_find_test(struct runtime *runtime, struct frame_model *model, size_t thread,
                  struct inquest_test *test);
const char *go_goroutine_test(struct runtime *runtime, uint64_t id);

/* last_words.c. Each gives NULL if it finds nothing. */
/* `constant` gets the first panic's text if that is a constant of the program, or else NULL. */
const char *go_panic_text(struct go *go, struct triage *triage, uint64_t g, const char **constant);
/* The argument of runtime.throw or runtime.fatal, whose frame and its caller's are given. */
const char *go_fatal_text(struct go *go, struct triage *triage,
                          const struct inquest_frame frames[2]);

/* ending.c */
bool go_find_first_fault(struct runtime *runtime, struct triage *triage, struct first_fault *fault);
bool go_explain(struct runtime *runtime, struct triage *triage);
