/* ctest starts tests through libuv, whose structs are part of its ABI. From there, each step is
 * checked against what it must hold, since ctest is stripped and its classes change:
 *
 *   the event loop     lists a handle for each child, with its pid and a cmProcess
 *   cmProcess          a pointer to the cmCTestRunTest
 *   cmCTestRunTest     a pointer back, and one to the test's properties
 *   the properties     the name, folders, and a vector of arguments that starts with the name */
#include "cmd/run/tests/ctest.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/process/proc.h"
#include "lib/testing/std_string.h"
#include "notes/notes.h"

#include <limits.h>
#include <stddef.h>
#include <sys/auxv.h>

enum { UV_PROCESS = 10, MAX_HANDLES = 1 << 14, STACK_SEARCHED = 32 << 10, ATTEMPTS = 3 };
/* How far into each object the next step is sought. */
enum { PROCESS_WORDS = 28, RUN_TEST_WORDS = 12, NAME_WORDS = 16, MAX_FOLDERS = 4 };

/* The starts of uv_loop_t and uv_process_t. A ctest of another width than ours is not read. */
struct uv_loop {
    uintptr_t data;
    unsigned active_handles;
    uintptr_t next_handle;
};

struct uv_process {
    uintptr_t data, loop;
    int type;
    uintptr_t close_callback, next_handle, previous_handle, reserved[4], next_closing;
    unsigned flags;
    uintptr_t exit_callback;
    int pid;
};

static size_t read_memory(void *fd, uint64_t address, void *buffer, size_t size)
{
    return address > UINT16_MAX ? read_at(*(int *)fd, buffer, size, address) : 0;
}

/* `link` is the address of its `next_handle`. False unless it is one of that loop's. */
static bool read_handle(const struct memory_source *memory, uint64_t loop, uint64_t link,
                        struct uv_process *handle)
{
    *handle = (struct uv_process){0};
    memory->read(memory->context, link - offsetof(struct uv_process, next_handle), handle,
                 sizeof *handle);
    return loop && handle->loop == loop;
}

static uint64_t first_link(const struct memory_source *memory, uint64_t loop)
{
    return memory_source_word(memory, loop + offsetof(struct uv_loop, next_handle));
}

static bool is_loop(const struct memory_source *memory, uint64_t address)
{
    uint64_t link = first_link(memory, address);
    struct uv_process handle;

    return link && read_handle(memory, address, link, &handle) &&
           handle.previous_handle == address + offsetof(struct uv_loop, next_handle);
}

/* The one that has the child's pid. The child can be ahead of ctest, which starts one at a time:
 * then it is the one that has no pid yet. Returns its cmProcess, or 0. */
static uint64_t find_process(const struct memory_source *memory, uint64_t loop, pid_t child)
{
    uint64_t link = first_link(memory, loop), starting = 0;
    size_t starting_count = 0;
    struct uv_process handle;

    for (int i = 0; i < MAX_HANDLES && read_handle(memory, loop, link, &handle); i++) {
        link = handle.next_handle;
        if (handle.type == UV_PROCESS && handle.pid == child)
            return handle.data;
        if (handle.type == UV_PROCESS && !handle.pid)
            starting = handle.data, starting_count++;
    }
    bool is_whole = link == loop + offsetof(struct uv_loop, next_handle);
    return is_whole && starting_count == 1 ? starting : 0;
}

static bool read_name(const struct memory_source *memory, uint64_t place, char name[MAX_TEST_NAME])
{
    char other[PATH_MAX];

    for (enum string_layout layout = 0; layout < STRING_LAYOUTS; layout++) {
        uint64_t size = std_string_size(memory, layout);
        if (!std_string_read(memory, layout, place, name, MAX_TEST_NAME) ||
            !std_string_read(memory, layout, place + size, other, sizeof other))
            continue;
        for (uint64_t folders = 1; folders <= MAX_FOLDERS; folders++) {
            uint64_t arguments = memory_source_word(memory, place + (1 + folders) * size);
            if (std_string_read(memory, layout, arguments, other, sizeof other) &&
                strcmp(name, other) == 0)
                return true;
        }
    }
    return false;
}

static uint64_t pointer_at(const struct memory_source *memory, uint64_t object, unsigned index)
{
    uint64_t word = memory_source_word(memory, object + index * sizeof(uintptr_t));
    return word % sizeof(uintptr_t) == 0 ? word : 0;
}

/* The cmProcess's own handles point back to it too, but with their first word. */
static uint64_t run_test_at(const struct memory_source *memory, uint64_t process, unsigned index)
{
    uint64_t run_test = pointer_at(memory, process, index);
    uintptr_t words[RUN_TEST_WORDS] = {0};

    memory->read(memory->context, run_test, words, sizeof words);
    for (size_t i = 0; i < LENGTH(words); i++)
        if (words[i] == process)
            return i ? run_test : 0;
    return 0;
}

static char *name_in_run_test(const struct memory_source *memory, uint64_t run_test)
{
    char name[MAX_TEST_NAME];

    for (unsigned i = 0; run_test && i < RUN_TEST_WORDS; i++) {
        uint64_t properties = pointer_at(memory, run_test, i);
        for (unsigned at = 0; properties && at < NAME_WORDS; at++)
            if (read_name(memory, properties + at * sizeof(uintptr_t), name))
                return strdup(name);
    }
    return NULL;
}

static char *name_in_loop(const struct memory_source *memory, uint64_t loop, pid_t child)
{
    uint64_t process = find_process(memory, loop, child);
    char *name = NULL;

    for (unsigned i = 0; process && !name && i < PROCESS_WORDS; i++)
        name = name_in_run_test(memory, run_test_at(memory, process, i));
    return name;
}

/* Where the first stack began; 0 if unknown. */
static uint64_t stack_start(pid_t pid)
{
    AUTO_FILE FILE *file = proc_open(pid, "auxv");
    uintptr_t entry[2];

    while (file && fread(entry, sizeof entry, 1, file) == 1)
        if (entry[0] == AT_RANDOM)
            return entry[1] & -sizeof(uintptr_t);
    return 0;
}

/* Some function on ctest's stack has the address of the loop. */
static char *name_in_any_loop(const struct memory_source *memory, struct tree_node *ctest,
                              pid_t child)
{
    uintptr_t words[STACK_SEARCHED / sizeof(uintptr_t)] = {0};
    char *name = NULL;

    memory->read(memory->context, stack_start(ctest->key.pid) - sizeof words, words, sizeof words);
    for (size_t i = 0; i < LENGTH(words) && !name; i++)
        if (is_loop(memory, words[i])) {
            ctest->event_loop = words[i];
            name = name_in_loop(memory, words[i], child);
        }
    return name;
}

char *ctest_test_of(struct tree_node *ctest, pid_t child)
{
    AUTO_CLOSE int fd = open(proc_path(ctest->key.pid, "mem").text, O_RDONLY | O_CLOEXEC);
    struct memory_source memory = {
        read_memory, &fd, {sizeof(uintptr_t), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__}};
    pid_t own_pid = proc_status(child).own_tgid;
    char *name = NULL;

    /* ctest runs on, and may be changing its list. */
    for (int i = 0; fd >= 0 && !name && i < ATTEMPTS; i++)
        name = name_in_loop(&memory, ctest->event_loop, own_pid)
                   ?: name_in_any_loop(&memory, ctest, own_pid);
    return name;
}
