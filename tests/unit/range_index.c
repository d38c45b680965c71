/* The index against a plain search, on random ranges. */
#include "lib/base/range_index.h"
#include "tests/support/unit.h"

enum { MAX_RANGES = 200 };

/* As for symbols, whose bounds are not known beforehand. */
static void rebuild_with_narrow_bounds(struct range_index *index)
{
    uint64_t quarter = (index->highest - index->lowest) / 4;
    const struct range *ranges = index->ranges.items;

    range_buckets_deinit(&index->buckets);
    assert_true(range_buckets_init(&index->buckets, (uint32_t)index->ranges.count,
                                   index->lowest + quarter, index->highest - quarter));
    for (uint32_t i = (uint32_t)index->ranges.count; i-- > 0;)
        range_buckets_add(&index->buckets, i, ranges[i].start, ranges[i].end);
    range_buckets_seal(&index->buckets);
}

static void compare_at(const struct range_index *index, const struct range *ranges, size_t count,
                       uint64_t address)
{
    const struct range *smallest = NULL, *before = NULL, *found;
    size_t holding = 0;

    for (const struct range *range = ranges; range < ranges + count; range++) {
        if (range->start >= range->end || range->start > address)
            continue;
        if (!before || range->start > before->start)
            before = range;
        if (address >= range->end)
            continue;
        holding++;
        if (!smallest || range->end - range->start < smallest->end - smallest->start)
            smallest = range;
    }
    for (struct range_search search = range_index_search(index, address);
         (found = range_search_next(&search)); holding--)
        assert_in_range(address, found->start, found->end - 1);
    assert_int_equal(holding, 0);
    found = range_index_find(index, address);
    assert_int_equal(found ? found->end - found->start : 0,
                     smallest ? smallest->end - smallest->start : 0);
    if (found && smallest && found->start == smallest->start)
        assert_int_equal(found->value, smallest->value);
    found = range_index_before(index, address);
    assert_int_equal(!found, !before);
    assert_int_equal(found ? found->start : 0, before ? before->start : 0);
}

TEST(agrees_with_a_plain_search)
{
    struct range ranges[MAX_RANGES];
    uint64_t seed = 1;

    for (unsigned round = 0; round < 256; round++) {
        size_t count = round ? next_random(&seed) % MAX_RANGES : 0;
        uint64_t spread = UINT64_MAX >> round % 64, base = round % 3 ? next_random(&seed) : 0;
        struct range_index index = {0};
        for (size_t i = 0; i < count; i++) {
            uint64_t start = base + (next_random(&seed) & spread);
            uint64_t size = next_random(&seed) & spread;
            ranges[i] = (struct range){start, start + (size >> next_random(&seed) % 12), i};
            assert_true(range_index_add(&index, start, ranges[i].end, i));
        }
        assert_true(range_index_seal(&index));
        if (round % 5 == 0 && index.ranges.count)
            rebuild_with_narrow_bounds(&index);
        compare_at(&index, ranges, count, 0);
        compare_at(&index, ranges, count, UINT64_MAX);
        for (size_t i = 0; i < count; i++)
            for (uint64_t back = 0; back <= 1; back++) {
                compare_at(&index, ranges, count, ranges[i].start - back);
                compare_at(&index, ranges, count, ranges[i].end - back);
            }
        range_index_deinit(&index);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_plain_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
