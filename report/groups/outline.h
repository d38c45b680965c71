/* An old report and a new one of the same crash can have different signatures, even when signed by
 * the same code: the old one lacks tail calls and the marks on functions that cannot return, may
 * have a vaguer cause and no detail, and may blame the thread that only reported the fault. What
 * both do hold is the program's machine stack. An outline is that, as hashes. */
#pragma once

#include "report/groups/old_reports.h"
#include "report/signature_chain.h"

enum { MAX_STEPS = 24 };

/* The collector stores these bytes, which are the same on any host. What is unknown is zero. */
struct outline {
    uint32_t signal, cause, detail, program;
    uint8_t library; /* the innermost, but for C's and C++'s: the way of dying */
    uint8_t count;
    uint8_t signed_count; /* the steps up to the last that the signature depends on */
    bool has_vague_cause, has_tail_calls, is_other_thread, unused[2];
    /* The program's own functions, or failing any the libraries', each once, innermost first. */
    struct step {
        struct name_hashes name;
        uint32_t file, line, build, offset;
        bool is_signed;
        bool decides_detail; /* the place in it decides the crash's cause and detail */
        bool made_tail_call; /* the place in it decides which tail calls came after it */
        bool unused;
    } steps[MAX_STEPS];
};

/* `signature` is the report's, or one that it had before. */
struct outline outline_read(json_object *report, json_object *signature);
/* For a group of which no report is left. */
struct outline outline_of_signature(json_object *signature, const char *program);
/* How many of its bytes matter. */
size_t outline_size(const struct outline *outline);

/* Can a thread other than the first matter to the signature or the outline? */
bool report_needs_thread(json_object *report, json_object *thread);
