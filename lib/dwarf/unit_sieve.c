#include "lib/dwarf/unit_sieve.h"

#include "lib/base/array.h"
#include "lib/base/bisect.h"
#include "lib/base/prefault.h"
#include "lib/dwarf/unit_length.h"

#include <sys/param.h>

/* A saved state takes up to 90 KiB. */
enum {
    WORTH_SIFTING = 16 << 20,
    LEAST_INTERVAL = 1 << 20,
    MOST_RESTARTS = 256,
    WANTED_GRAIN = 4096
};

struct stretch {
    size_t start, end;
};

struct restart {
    size_t start;
    struct inflation inflation; /* all from `start` to its `done` is there */
};

struct unit_sieve {
    struct inflation *inflation;
    uint8_t *out;
    _Atomic bool *wanted;  /* for each grain: are the units that start in it? */
    size_t unit, unit_end; /* the one that is passing; its end is 0 until its length has come */
    ARRAY(struct stretch) kept;
    ARRAY(struct restart) restarts;
};

/* Copies what the latest piece, which starts at `from`, has of the range. */
static void keep(struct unit_sieve *sieve, const uint8_t *piece, size_t from, struct stretch range)
{
    struct stretch *last = sieve->kept.count ? &sieve->kept.items[sieve->kept.count - 1] : NULL;
    size_t start = MAX(MAX(range.start, from), last ? last->end : 0),
           end = MIN(range.end, sieve->inflation->done);

    if (start >= end)
        return;
    prefault(sieve->out + start, end - start);
    memcpy(sieve->out + start, piece + (start - from), end - start);
    if (last && last->end == start)
        last->end = end;
    else
        ARRAY_PUSH(&sieve->kept, (struct stretch){start, end});
}

static void add_restart(struct unit_sieve *sieve)
{
    struct restart restart = {sieve->inflation->done};

    if (inflation_branch(sieve->inflation, sieve->out, &restart.inflation) &&
        !ARRAY_PUSH(&sieve->restarts, restart))
        inflation_deinit(&restart.inflation);
}

static void sift(void *context, const uint8_t *piece, size_t size)
{
    struct unit_sieve *sieve = context;
    const struct inflation *inflation = sieve->inflation;
    struct bytes section = bytes_over(sieve->out, inflation->size, inflation->stored.format);
    size_t done = inflation->done, from = done - size;

    while (sieve->unit < done) {
        keep(sieve, piece, from, (struct stretch){sieve->unit, sieve->unit + UNIT_HEAD_SIZE});
        if (done < MIN(sieve->unit + LONGEST_UNIT_LENGTH, inflation->size))
            break;
        sieve->unit_end = sieve->unit_end ?: dwarf_unit_end(section, sieve->unit);
        if (sieve->wanted[sieve->unit / WANTED_GRAIN])
            keep(sieve, piece, from, (struct stretch){sieve->unit, sieve->unit_end});
        if (done < sieve->unit_end)
            break;
        sieve->unit = sieve->unit_end;
        sieve->unit_end = 0;
    }
    if (inflation->stage == INFLATING &&
        done >= sieve->restarts.items[sieve->restarts.count - 1].start +
                    MAX(LEAST_INTERVAL, inflation->size / MOST_RESTARTS))
        add_restart(sieve);
}

static void sieve_release(void *object)
{
    struct unit_sieve *sieve = object;

    /* Its thread must end first. */
    inflation_deinit(sieve->inflation);
    ARRAY_FOR_EACH (restart, &sieve->restarts)
        inflation_deinit(&restart->inflation);
    free(sieve->restarts.items);
    free(sieve->kept.items);
}

struct unit_sieve *unit_sieve_create(struct inflation *inflation, struct arena *arena)
{
    if (inflation->size < WORTH_SIFTING || !inflation->state || !inflation->codec->copy)
        return NULL;
    struct unit_sieve *sieve = ARENA_NEW(arena, struct unit_sieve);
    uint8_t *window = arena_reserve(arena, INFLATION_WINDOW_SIZE);
    _Atomic bool *wanted =
        arena_allocate(arena, inflation->size / WANTED_GRAIN + 1, sizeof *wanted);

    if (!sieve || !window || !wanted)
        return NULL;
    *sieve = (struct unit_sieve){inflation, inflation->out, wanted};
    if (!arena_defer(arena, sieve_release, sieve)) {
        inflation->stage = INFLATION_FAILED;
        return NULL;
    }
    add_restart(sieve);
    if (!sieve->restarts.count)
        return NULL;
    inflation->out = window;
    inflation->take = sift;
    inflation->context = sieve;
    return sieve;
}

void unit_sieve_want(struct unit_sieve *sieve, uint64_t offset)
{
    if (offset < sieve->inflation->size)
        sieve->wanted[offset / WANTED_GRAIN] = true;
}

/* Where the kept stretch that holds the offset ends; the offset itself if there is none. */
static size_t end_of_kept(const struct unit_sieve *sieve, size_t offset)
{
    size_t count = COUNT_LEADING(sieve->kept.count, i, sieve->kept.items[i].start <= offset);

    return count ? MAX(offset, sieve->kept.items[count - 1].end) : offset;
}

bool unit_sieve_reach(struct unit_sieve *sieve, size_t start, size_t end)
{
    if (!inflation_reach(sieve->inflation, end))
        return false;
    while ((start = end_of_kept(sieve, start)) < end) {
        size_t count =
            COUNT_LEADING(sieve->restarts.count, i, sieve->restarts.items[i].start <= start);
        start = count < sieve->restarts.count ? MIN(end, sieve->restarts.items[count].start) : end;
        if (!inflation_reach(&sieve->restarts.items[count - 1].inflation, start))
            return false;
    }
    return true;
}
