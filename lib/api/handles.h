/* What is behind the public header's opaque types. */
#pragma once

#include "lib/unwind/frame.h"

struct inquest_session {
    struct finder finder;
    struct image_store images;
};

struct inquest_process {
    struct inquest_session *session;
    struct snapshot snapshot;
    struct module_map modules;
    struct unwinder unwinder;
    struct inquest_info info;
    const struct inquest_verdict *verdict;
    const struct inquest_stack **stacks; /* by thread, as they are asked for */
};
