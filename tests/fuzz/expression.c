/* Input: an architecture, then a DWARF expression. It is also all the memory there is. */
#include "lib/dwarf/expression.h"

#include "tests/fuzz/fuzz.h"

static bool read_register(void *context, uint64_t number, uint64_t *value)
{
    (void)context;
    *value = number % 2 ? -number : number;
    return number < REGISTER_COUNT;
}

static bool read_memory(void *memory, uint64_t address, size_t size, uint64_t *value)
{
    struct bytes bytes = bytes_from(*(struct bytes *)memory, address);

    assert(size == 1 || size == 2 || size == 4 || size == 8);
    *value = bytes_unsigned(&bytes, size);
    return !bytes.failed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = fuzz_input(data, size);
    uint64_t cfa = 16, result;

    fuzz_take_arch(&input);
    for (int has_cfa = 0; has_cfa < 2; has_cfa++) {
        struct expression_context context = {&input,
                                             read_register,
                                             read_memory,
                                             1ull << 63,
                                             has_cfa ? &cfa : NULL,
                                             has_cfa ? NULL : &cfa,
                                             has_cfa ? &cfa : NULL};
        if (expression_evaluate(input, &context, &result))
            assert(result <= word_mask(input.format));
    }
    return 0;
}
