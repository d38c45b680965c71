/* A sanitizer's report, of which the SUMMARY line is kept. */
#include "lib/triage/triage.h"

enum { DEPTH = 16, REPORT_SIZE = 64 << 10 };
static const char SUMMARY[] = "SUMMARY: ";

/* AddressSanitizer holds a copy of its whole report, in pages of their own, while it aborts. */
static uint64_t find_in_report(const struct triage *triage, struct stack_window window)
{
    for (uint64_t at = triage->frames->sp; at < window.end; at += triage->word_size) {
        uint64_t pointer = triage_word(triage, at), found;
        if (pointer % triage->snapshot->page_size == 0 && triage_is_writable(triage, pointer) &&
            triage_text(triage, pointer, 16) &&
            (found = triage_find_text(triage, (struct stack_window){pointer, pointer + REPORT_SIZE},
                                      SUMMARY)))
            return found;
    }
    return 0;
}

static bool is_in_runtime_library(const struct triage *triage)
{
    for (size_t i = 0; i < triage->frame_count && i < DEPTH; i++) {
        const struct module *module = module_map_find(triage->modules, triage->frames[i].pc);
        if (module && strstr(basename(module->info.path), "san.so"))
            return true;
    }
    return false;
}

/* "SUMMARY: AddressSanitizer: heap-use-after-free file.c:12 in function" */
bool explain_sanitizer(struct triage *triage)
{
    if (triage->signal.number != LINUX_SIGABRT)
        return false;
    bool is_reporting = TRIAGE_FIND(triage, DEPTH, "__sanitizer::Die", "__sanitizer::Abort",
                                    "__asan_report_", "__ubsan_handle_") >= 0;
    if (!is_reporting && !is_in_runtime_library(triage))
        return false;

    struct stack_window window = triage_window(triage, DEPTH);
    uint64_t address = find_in_report(triage, window);
    address = address ? address : triage_find_text(triage, window, SUMMARY);
    char *line = address ? triage_text(triage, address + strlen(SUMMARY), 512) : NULL,
         *kind = line ? strstr(line, "Sanitizer: ") : NULL;
    /* The library's interceptors are on the stack of an ordinary abort too. */
    if (!kind)
        return is_reporting && triage_conclude(triage, "sanitizer-error",
                                               "A sanitizer found an error, and printed a report.");
    line[strcspn(line, "\n")] = '\0';
    kind += strlen("Sanitizer: ");
    triage->verdict->message = line;
    /* A leak's summary starts with a count of bytes instead. */
    triage->verdict->detail =
        *kind > '9' ? arena_copy(triage->arena, kind, strcspn(kind, " ")) : "leak";
    return triage_conclude(triage, "sanitizer-error", "%.*s found an error.",
                           (int)strcspn(line, ":"), line);
}
