#include "cmd/run/hangs/pytest_alarm.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/base/known_code.h"
#include "lib/process/maps.h"
#include "lib/process/proc.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

/* CPython keeps a static array of these, with no symbol, for signals 0 to 64. */
struct handler {
    uintptr_t is_tripped, function;
};

enum { LAST_SIGNAL = 64, UNUSED_SIGNALS = 28, MAX_STATIC_DATA = 16 << 20 };

/* A function object points to its module's name, whose text follows a short header. Where each of
 * those lies differs between versions. */
static bool is_pytest_timeouts(int memory, uintptr_t function)
{
    static const char module[] = "pytest_timeout";
    uintptr_t fields[16];
    char name[72];

    if (read_at(memory, fields, sizeof fields, function) != sizeof fields)
        return false;
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (read_at(memory, name, sizeof name, fields[i]) == sizeof name &&
            memmem(name, sizeof name, module, sizeof module))
            return true;
    return false;
}

/* The array is known by its end: the real-time signals, which all have the default handler. */
static bool has_pytests_handler(int memory, uint64_t start, uint64_t end)
{
    enum { STRIDE = sizeof(struct handler) / sizeof(uintptr_t) };
    const size_t back = (size_t)(LAST_SIGNAL - SIGALRM) * STRIDE;
    AUTO_FREE uintptr_t *words = malloc(end - start);
    size_t count = words ? read_at(memory, words, end - start, start) / sizeof *words : 0;

    for (size_t last = back; last + STRIDE < count; last++) {
        size_t run = 1;
        if (!words[last] || words[last + STRIDE] == words[last])
            continue;
        while (run < UNUSED_SIGNALS && words[last - run * STRIDE] == words[last])
            run++;
        if (run == UNUSED_SIGNALS && is_pytest_timeouts(memory, words[last - back]))
            return true;
    }
    return false;
}

bool pytest_timeout_handles_alarm(pid_t pid)
{
    AUTO_FILE FILE *maps = proc_open(pid, "maps");
    AUTO_CLOSE int memory = open(proc_path(pid, "mem").text, O_RDONLY | O_CLOEXEC);
    char line[PATH_MAX + 128];
    struct mapping mapping;
    uint64_t start = 0, end = 0;

    /* The interpreter's static data is its file's writable mapping, and the nameless one after. */
    while (maps && fgets(line, sizeof line, maps) && maps_next(&(const char *){line}, &mapping)) {
        if (mapping.start == end && !*mapping.path)
            end = MIN(mapping.end, start + MAX_STATIC_DATA);
        if (start && has_pytests_handler(memory, start, end))
            return true;
        start = mapping.flags & PF_W &&
                        text_matches_any(basename(mapping.path), WORDS("python*", "libpython*"))
                    ? mapping.start
                    : 0;
        end = mapping.end;
    }
    return false;
}
