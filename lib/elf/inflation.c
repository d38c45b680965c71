#include "lib/elf/inflation.h"

#include "lib/base/prefault.h"
#include "lib/base/shortage.h"
#include "lib/elf/file_pages.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>

enum {
    WORTH_A_THREAD = 256 << 10,
    /* Threads for the smaller sections would only take the processor from the one for the largest,
     * while the caller waits for that with nothing to do. */
    SMALLEST_FOR_A_THREAD = 2 << 20,
    LEAST_STEP = 64 << 10,
    LONGEST_STEP = INFLATION_WINDOW_SIZE,
    STACK_SIZE = 256 << 10
};

/* DWARF seldom shrinks to less than a tenth. */
enum { ALWAYS_ALLOWED_MIB = 64, GREATEST_RATIO = 128, NEVER_ALLOWED_GIB = 16 };

uint64_t inflation_limit(uint64_t stored_size)
{
    return MIN(MAX(stored_size * GREATEST_RATIO, (uint64_t)ALWAYS_ALLOWED_MIB << 20),
               MIN((uint64_t)NEVER_ALLOWED_GIB << 30, SIZE_MAX / 32));
}

bool section_is_too_large(const struct elf_section *section)
{
    return section->compression && section->size > inflation_limit(bytes_left(&section->stored));
}

void warn_of_inflation_limit(struct warnings *warnings, const struct elf_file *file,
                             const struct elf_section *section)
{
    warnings_add(
        warnings, "section-too-large",
        "%.64s in %s was not used: it inflates past the limit, which is %d MiB or %d times "
        "its stored size, and at most %d GiB",
        section->name, file->shown_path, ALWAYS_ALLOWED_MIB, GREATEST_RATIO, NEVER_ALLOWED_GIB);
}

bool warn_of_large_sections(struct warnings *warnings, const struct elf_file *file)
{
    bool has_any = false;

    for (size_t i = 0; file && i < file->section_count; i++)
        if (section_is_too_large(&file->sections[i])) {
            warn_of_inflation_limit(warnings, file, &file->sections[i]);
            has_any = true;
        }
    return has_any;
}

static void inflate_step(struct inflation *self, size_t size)
{
    /* A codec may need room for one more byte before it reports the end of its stream. */
    uint8_t beyond, *out = self->take ? self->out : self->out + self->done;
    struct codec_buffers buffers = {self->stored.at, bytes_left(&self->stored),
                                    size ? out : &beyond, size ? size : 1};

    if (!self->take)
        prefault(out, size);
    enum codec_result result = self->codec->run(self->state, &buffers);
    bytes_skip(&self->stored, buffers.in_size);
    self->done += buffers.out_size;
    if (result == CODEC_FRAME_END && self->done == self->size)
        self->stage = INFLATED;
    else if ((result != CODEC_MORE && result != CODEC_FRAME_END) || self->done > self->size ||
             !(buffers.in_size || buffers.out_size))
        self->stage = INFLATION_FAILED;
    if (self->take && self->stage != INFLATION_FAILED)
        self->take(self->context, out, buffers.out_size);
    if (self->stage != INFLATION_FAILED)
        self->ready = self->done;
}

static void release_stored(struct inflation *self, size_t least)
{
    size_t size = (size_t)(self->stored.at - self->resident);

    if (size >= least) {
        file_pages_release(self->file, self->resident, size);
        self->resident = self->stored.at;
    }
}

static void report_progress(const struct inflation *self, size_t done)
{
    const struct inflation_watcher *watcher = self->file->watcher;

    if (!watcher || !watcher->progress)
        return;
    shortage_check();
    watcher->progress(watcher->context, MIN(done, self->wanted), self->wanted);
}

static void inflate_wanted(struct inflation *self, bool reports_progress)
{
    WATCH_FOR_SHORTAGE(&self->out_of_memory);

    while (self->stage == INFLATING) {
        size_t wanted = self->wanted;
        if (wanted <= self->done && wanted < self->size)
            break;
        size_t size = MIN(MAX(wanted - self->done, LEAST_STEP), LONGEST_STEP);
        inflate_step(self, MIN(size, self->size - self->done));
        release_stored(self, FILE_PAGES_STRIDE);
        if (reports_progress)
            report_progress(self, self->stage == INFLATING ? self->done : SIZE_MAX);
    }
    release_stored(self, LONGEST_STEP);
    if (self->stage != INFLATING && self->state) {
        self->codec->destroy(self->state);
        self->state = NULL;
    }
}

static void *run_thread(void *inflation)
{
    inflate_wanted(inflation, false);
    return NULL;
}

void inflation_deinit(void *inflation)
{
    struct inflation *self = inflation;

    if (self->has_thread)
        pthread_join(self->thread, NULL);
    self->has_thread = false;
    if (self->state)
        self->codec->destroy(self->state);
    self->state = NULL;
}

struct inflation *inflation_create(const struct elf_file *file, const struct elf_section *section,
                                   uint8_t *out, struct arena *arena)
{
    struct inflation *self = ARENA_NEW(arena, struct inflation);

    if (!self || !arena_defer(arena, inflation_deinit, self))
        return NULL;
    self->codec = section->compression == COMPRESSION_ZLIB   ? &codec_zlib
                  : section->compression == COMPRESSION_ZSTD ? &codec_zstd
                                                             : NULL;
    self->state = self->codec ? self->codec->create() : NULL;
    self->stage = self->state ? INFLATING : INFLATION_FAILED;
    self->file = file;
    self->stored = section->stored;
    self->resident = section->stored.at;
    self->out = out;
    self->size = section->size;
    return self;
}

bool inflation_branch(const struct inflation *self, uint8_t *out, struct inflation *branch)
{
    *branch = (struct inflation){
        .codec = self->codec,
        .state = self->codec->copy ? self->codec->copy(self->state) : NULL,
        .file = self->file,
        .stored = self->stored,
        .resident = self->stored.at,
        .out = out,
        .size = self->size,
        .done = self->done,
    };
    return branch->state;
}

/* The thread blocks the application's signals, but not those for its own faults. */
static bool start_thread(struct inflation *self)
{
    pthread_attr_t attributes;
    sigset_t blocked;
    bool is_harmless = false; /* a lack of memory here: the work is then done without a thread */
    WATCH_FOR_SHORTAGE(&is_harmless);

    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_attr_setsigmask_np(&attributes, &blocked) == 0 &&
                   pthread_create(&self->thread, &attributes, run_thread, self) == 0;
    pthread_attr_destroy(&attributes);
    errno = 0;
    return started;
}

static void raise_wanted_size(struct inflation *self, size_t size)
{
    self->wanted = MIN(MAX(self->wanted, size), self->size);
}

void inflation_expect(struct inflation *self, size_t size)
{
    if (MIN(size, self->size) <= self->wanted)
        return;
    raise_wanted_size(self, size);
    if (self->has_thread && pthread_tryjoin_np(self->thread, NULL) != 0)
        return;
    self->has_thread = self->stage == INFLATING && self->size >= SMALLEST_FOR_A_THREAD &&
                       self->wanted > self->done + WORTH_A_THREAD && start_thread(self);
}

bool inflation_is_running(struct inflation *self)
{
    enum { MOMENT = 500000, SECOND = 1000000000 };
    struct timespec end;

    if (!self->has_thread)
        return false;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + MOMENT) / SECOND;
    end.tv_nsec = (end.tv_nsec + MOMENT) % SECOND;
    self->has_thread = pthread_timedjoin_np(self->thread, NULL, &end) != 0;
    report_progress(self, self->has_thread ? self->ready : SIZE_MAX);
    return self->has_thread;
}

bool inflation_reach(struct inflation *self, size_t size)
{
    raise_wanted_size(self, size);
    while (inflation_is_running(self))
        continue;
    inflate_wanted(self, true);
    if (self->stage == INFLATION_FAILED && self->out_of_memory)
        shortage_note();
    return self->stage != INFLATION_FAILED;
}

struct bytes section_contents(const struct elf_file *file, const char *name, struct arena *arena)
{
    const struct elf_section *section = elf_file_section(file, name);

    if (!section || section_is_too_large(section))
        return bytes_over(NULL, 0, (struct byte_format){.word_size = 8});
    if (!section->compression)
        return section->stored;
    uint8_t *out = arena_reserve(arena, section->size);
    struct inflation *inflation = out ? inflation_create(file, section, out, arena) : NULL;
    return bytes_over(inflation && inflation_reach(inflation, section->size) ? out : NULL,
                      section->size, section->stored.format);
}
