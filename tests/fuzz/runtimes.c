/* Input: a slim core of a managed runtime whose files are on this host. */
#include "report/report.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Opening the runtime's files anew would take most of the time. */
    static struct inquest_session *session;
    struct fuzz_stream stream = {fuzz_input(data, size), fuzz_input(data, size), SIZE_MAX};
    struct inquest_error error;

    if (!session)
        session = inquest_session_create(&(struct inquest_options){0}, &error);
    assert(session);
    struct inquest_process *process = inquest_open_reader(
        session, &(struct inquest_reader){&stream, fuzz_stream_read, fuzz_stream_rewind}, &error);
    if (process)
        json_object_put(report_build(process));
    inquest_close(process);
    return 0;
}
