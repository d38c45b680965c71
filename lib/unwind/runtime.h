/* A managed runtime in the process, such as CPython. This is all that unwinding, naming and triage
 * know of one; lib/runtimes has a folder for each, which fills it in. */
#pragma once

#include "lib/unwind/frame.h"

struct first_fault;
struct frame_model;
struct triage;

/* The first member of a reader's own state. Each function is optional. */
struct runtime {
    struct runtime *next;
    struct unwinder *unwinder;

    /* Finds the caller of a frame in code that the runtime manages. The result is not checked. It
     * sets `caller->trust`: INQUEST_TRUST_CFI where the runtime's own records settle it. For any
     * other frame it gives INQUEST_STEP_NO_UNWIND_INFO. */
    enum inquest_step (*step)(struct runtime *runtime, const struct frame *frame,
                              struct frame *caller);

    /* Is told of each machine frame of a thread, innermost first. It may add the program's frames
     * that this one holds, by frame_model_add_runtime_frame(), and may replace its `names`. Returns
     * whether the machine frame is the runtime's own, rather than the program's. */
    bool (*name_frame)(struct runtime *runtime, struct frame_model *model, unsigned thread,
                       size_t index, struct inquest_names *names);

    /* Is told after the last machine frame, and may add frames that the walk did not reach. */
    void (*finish_thread)(struct runtime *runtime, struct frame_model *model, unsigned thread);

    /* For a runtime that compiles the program to native code, and can inline its own code there: is
     * this location of the frame the runtime's or its library's? `depth` is 0 for the innermost. */
    bool (*is_internal)(struct runtime *runtime, const struct inquest_frame *frame,
                        const struct inquest_location *location, size_t depth);

    /* As inquest_goroutine(). */
    const struct inquest_goroutine *(*goroutine)(struct runtime *runtime, struct frame_model *model,
                                                 size_t index);

    /* For a runtime that hides a fault from the usual search. False leaves the search to triage. */
    bool (*find_first_fault)(struct runtime *runtime, struct triage *triage,
                             struct first_fault *fault);

    /* As inquest_test(), for a runtime with a test framework of its own. True if it names one. */
    bool (*find_test)(struct runtime *runtime, struct frame_model *model, size_t thread,
                      struct inquest_test *test);

    /* As inquest_goroutine_test(). */
    const char *(*goroutine_test)(struct runtime *runtime, uint64_t id);

    /* A rule of triage, for the runtime's own ways of dying. */
    bool (*explain)(struct runtime *runtime, struct triage *triage);
};
