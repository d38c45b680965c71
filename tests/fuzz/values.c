/* Input: a sample, a byte that chooses its core or its program, an offset in that file, then what
 * to write there: other types and locations, or other memory. */
#include "lib/base/io.h"
#include "tests/fuzz/samples.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

enum { MAX_FRAMES = 16 };

static int copy_of(unsigned sample, const char *suffix)
{
    int original = open(sample_path(sample, suffix).text, O_RDONLY | O_CLOEXEC),
        copy = memfd_create(suffix, MFD_CLOEXEC);
    struct stat status;

    assert(fstat(original, &status) == 0);
    /* libFuzzer's timer can interrupt the copy. */
    for (off_t done = 0; done < status.st_size;)
        assert(sendfile(copy, original, &done, (size_t)status.st_size) > 0 || errno == EINTR);
    close(original);
    lseek(copy, 0, SEEK_SET);
    return copy;
}

static void read_values(struct inquest_process *process)
{
    const struct inquest_named_frame *frame;
    struct inquest_function function;

    for (size_t i = 0; i < MAX_FRAMES && (frame = inquest_named_frame(process, 0, i)); i++) {
        check_variables(inquest_frame_variables(process, frame), 0);
        inquest_function_at(process, frame->machine->lookup_address, &function);
    }
    for (const struct inquest_global *global = inquest_find_globals(process, "limit"); global;
         global = global->next) {
        check_variables(global->variable, 0);
        inquest_global_at(process, global->address);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = fuzz_input(data, size);
    unsigned sample = fuzz_take_sample(&input);
    int files[] = {copy_of(sample, "core"), copy_of(sample, "program")},
        changed = files[bytes_u8(&input) % 2];
    uint64_t offset = bytes_unsigned(&input, 4) % (64 << 20);
    struct inquest_error error;
    char program[64];

    assert(write_at(changed, input.at, bytes_left(&input), offset));
    snprintf(program, sizeof program, "/proc/self/fd/%d", files[1]);
    struct inquest_session *session = sample_session(program);
    struct inquest_process *process = inquest_open_fd(session, files[0], &error);
    if (process)
        read_values(process);
    inquest_close(process);
    inquest_session_destroy(session);
    close(files[0]);
    close(files[1]);
    return 0;
}
