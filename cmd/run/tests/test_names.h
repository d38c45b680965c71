/* Which test a process beneath the command is working for. Its own memory may tell, which the
 * library reads. Otherwise the nearest ancestor that is running a test does. */
#pragma once

#include "cmd/run/tests/meson.h"
#include "cmd/run/tests/process_tree.h"
#include "lib/inquest.h"
#include "notes/notes.h"

/* A zeroed one is ready. */
struct test_names {
    struct process_tree tree;
    struct meson_list meson;
    struct inquest_session *session; /* of local files only: the tracer must wait for nothing */
    unsigned session_uses;
};

/* Each text is empty if it is not known. */
struct process_test {
    char own[MAX_TEST_NAME + 1];       /* as far as that can be told without its stacks */
    char outer[MAX_TEST_NAME + 1];     /* an ancestor's */
    char expected[TEST_EXPECTED_SIZE]; /* as in struct inquest_test */
    int64_t start_milliseconds;        /* of `own`; 0 if unknown */
    bool is_setup;
};

/* For each process that has just started a program, and is still stopped. */
void test_names_on_exec(struct test_names *names, pid_t pid);
/* For a process that is stopped. `tid` is any of its live threads. */
struct process_test test_names_find(struct test_names *names, pid_t pid, pid_t tid);
void test_names_deinit(struct test_names *names);
