/* From a pc to the machine code that V8 generated, and that code's record of its calls. */
#include "lib/runtimes/node/v8.h"

#include <sys/param.h>

enum {
    INSTRUCTIONS_CODE = 8,
    CODE_INSTRUCTIONS = 32,
    CODE_START = 40,
    KIND_MASK = 15,
    MAX_CODE_SIZE = 4 << 20,
    COST_OF_A_CHECK = 256,
};

/* Instructions follow a header, which points to their code object, and that points back. Nothing
 * that a core holds says where the header is, so it is sought. */
static uint64_t find_code_object(struct v8 *v8, uint64_t pc)
{
    struct unwinder *unwinder = v8->runtime.unwinder;
    const struct segment *segment = address_space_segment(unwinder->space, pc);
    uint64_t above = 0, word;

    if (!segment || module_map_find(unwinder->map, pc))
        return 0;
    for (uint64_t at = pc - pc % V8_WORD;
         at >= segment->start && pc - at < MAX_CODE_SIZE && v8_spend(v8, V8_WORD) &&
         address_space_word(unwinder->space, at, &word);
         at -= V8_WORD, above = word)
        if (v8_is_object(word) && v8_is_object(above) && v8_spend(v8, COST_OF_A_CHECK) &&
            v8_is(v8, at + 1, V8_INSTRUCTIONS) &&
            v8_field(v8, above, CODE_INSTRUCTIONS) == at + 1 && v8_is(v8, above, V8_CODE))
            return above;
    return 0;
}

/* The shared info of the function that was optimised. From V8 13 it is in a wrapper. */
static uint64_t optimised_function(const struct v8 *v8, uint64_t data)
{
    uint64_t shared = v8_element(v8, data, v8->layout->inlinings_index - 1u);

    if (!v8_is(v8, shared, V8_SHARED_INFO))
        shared = v8_field(v8, shared, V8_WORD);
    return v8_is(v8, shared, V8_SHARED_INFO) ? shared : 0;
}

const struct v8_code *v8_code_at(struct v8 *v8, uint64_t pc)
{
    static const struct v8_code none;
    struct v8_code *code = table_get(&v8->code, pc);

    if (code)
        return code;
    code = ARENA_NEW(&v8->runtime.unwinder->arena, struct v8_code);
    if (!code || !table_put(&v8->code, pc, code))
        return &none;
    uint64_t object = find_code_object(v8, pc), start = v8_field(v8, object, CODE_START);
    uint64_t tier = (v8_small_field(v8, object, v8->layout->code_flags, 4) & KIND_MASK) -
                    v8->layout->baseline_kind;
    if (tier > V8_TURBOFAN - V8_BASELINE ||
        pc - start >= v8_small_field(v8, object, v8->layout->code_size, 4))
        return code;
    *code = (struct v8_code){(enum v8_tier)(V8_BASELINE + tier), object, start,
                             v8_field(v8, object, v8->layout->code_data)};
    if (code->tier != V8_BASELINE)
        code->shared = optimised_function(v8, code->data);
    return code;
}

static bool is_size(size_t size)
{
    return size >= 1 && size <= 4;
}

/* The table's numbers may have three bytes. */
static uint64_t number_at(const struct v8 *v8, uint64_t address, size_t size)
{
    return runtime_number(&v8->runtime, address, 4) & (((uint64_t)1 << 8 * size) - 1);
}

/* The table of safepoints follows the instructions. Its header gives the count of entries and the
 * sizes of their fields. Each has a return address, an index into the deoptimisation data plus one,
 * the address that V8 would redirect the return to plus one, and what the collector needs. */
struct v8_call v8_call_at(struct v8 *v8, const struct v8_code *code, uint64_t pc)
{
    enum { TURBOFAN_HEADER = 8, MAGLEV_HEADER = 16, COST_OF_AN_ENTRY = 64 };
    uint64_t table = code->start + v8_small_field(v8, code->object, v8->layout->code_size, 4);
    uint64_t counted_at = table + v8->layout->safepoint_count;
    uint64_t count = number_at(v8, counted_at, 4);
    uint64_t sizes = number_at(v8, counted_at + 4, 4);
    size_t register_size = sizes >> 1 & 7, pc_size = sizes >> 4 & 7, index_size = sizes >> 7 & 7;
    bool is_maglev = code->tier == V8_MAGLEV, has_indices = sizes & 1;
    uint64_t entry = is_maglev ? table + MAGLEV_HEADER : counted_at + TURBOFAN_HEADER;

    for (; has_indices && is_size(pc_size) && is_size(index_size) && count &&
           v8_spend(v8, COST_OF_AN_ENTRY);
         count--) {
        uint64_t original = code->start + number_at(v8, entry, pc_size);
        uint64_t redirected = number_at(v8, entry + pc_size + index_size, pc_size);
        if (original == pc || (redirected && code->start + redirected - 1 == pc))
            return (struct v8_call){original,
                                    (int64_t)number_at(v8, entry + pc_size, index_size) - 1};
        entry += 2 * pc_size + index_size + register_size + is_maglev;
    }
    return (struct v8_call){pc, -1};
}

uint64_t v8_literal_function(const struct v8 *v8, const struct v8_code *code, uint64_t index)
{
    static const uint64_t weak_bit = 2;
    uint64_t literals = v8_element(v8, code->data, v8->layout->literals_index);
    uint64_t shared = v8_element(v8, literals, index) & ~weak_bit;

    return v8_is(v8, shared, V8_SHARED_INFO) ? shared : 0;
}
