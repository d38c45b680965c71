/* Input: a whole core. It is reported on and slimmed, with the fixtures' programs at hand. */
#include "lib/process/elf_header.h"
#include "report/render/text.h"
#include "report/report.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <stdio.h>

enum { MAX_SLIM_SIZE = 4 << 20 };

static struct slim_core {
    size_t size;
    uint8_t bytes[MAX_SLIM_SIZE];
} slim;

static bool append(void *context, const void *data, size_t size)
{
    struct slim_core *core = context;

    errno = EFBIG;
    if (size > MAX_SLIM_SIZE - core->size)
        return false;
    memcpy(core->bytes + core->size, data, size);
    core->size += size;
    return true;
}

static void write_reports(struct inquest_process *process)
{
    static FILE *nowhere;
    AUTO_JSON json_object *report = report_build(process);

    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    assert(report && nowhere);
    json_write(nowhere, report);
    report_write_text(&(struct terminal){nowhere}, report, &(struct text_options){0});
}

static void check_slim(struct inquest_session *session, size_t thread_count)
{
    struct bytes bytes = fuzz_input(slim.bytes, slim.size);
    struct fuzz_stream stream = {bytes, bytes, SIZE_MAX};
    struct inquest_error error;
    struct inquest_process *process = inquest_open_reader(
        session, &(struct inquest_reader){&stream, fuzz_stream_read, fuzz_stream_rewind}, &error);

    assert(process && inquest_info(process)->thread_count == thread_count);
    inquest_close(process);
}

static struct inquest_session *create_session(const uint8_t *data, size_t size)
{
    static char folder[64];
    static const char *const search[] = {folder, NULL};
    struct elf_header header;
    const struct arch *arch =
        elf_header_parse(data, size, &header) ? arch_for(header.machine, header.format) : NULL;
    struct inquest_error error;

    snprintf(folder, sizeof folder, "fixtures/cores/%s", arch ? arch->notes->arch : "");
    return inquest_session_create(&(struct inquest_options){.sysroot = folder, .search = search},
                                  &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_stream stream = {fuzz_input(data, size), fuzz_input(data, size), SIZE_MAX};
    struct inquest_reader reader = {&stream, fuzz_stream_read,
                                    size % 2 ? NULL : fuzz_stream_rewind};
    struct inquest_session *session = create_session(data, size);
    struct inquest_error error = {0};

    assert(session && "run it from the project's root");
    struct inquest_process *process = inquest_open_reader(session, &reader, &error);
    assert(process || *error.message);
    if (process) {
        write_reports(process);
        slim.size = 0;
        if (inquest_write_slim(process, append, &slim, &error))
            check_slim(session, inquest_info(process)->thread_count);
    }
    inquest_close(process);
    inquest_session_destroy(session);
    return 0;
}
