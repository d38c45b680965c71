/* Masking, on random secrets copied to random places among pointers. */
#include "lib/slim/secrets.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <string.h>

enum { WORDS = 32, VALUE_LENGTH = 64, ROUNDS = 2000 };

static void make_variable(uint64_t *seed, char variable[VALUE_LENGTH + 5])
{
    char *value = stpcpy(variable, "KEY=");

    for (size_t i = 0; i < VALUE_LENGTH; i++)
        value[i] = (char)('a' + next_random(seed) % 26);
    value[VALUE_LENGTH] = '\0';
}

TEST(hides_a_copy_and_spares_the_words_around_it)
{
    uint64_t seed = 1, memory[WORDS];
    uint8_t masked[sizeof memory], *bytes = (uint8_t *)memory;
    char variable[VALUE_LENGTH + 5];

    for (int round = 0; round < ROUNDS; round++) {
        struct secrets secrets = {0};
        make_variable(&seed, variable);
        secrets_add_variables(&secrets, variable, sizeof variable);

        /* The words on each side have overwritten the copy, and begin as it would have. */
        size_t first = 4 + next_random(&seed) % 8, count = 1 + next_random(&seed) % 5;
        const char *piece = variable + 5 + next_random(&seed) % 16;
        for (size_t i = 0; i < WORDS; i++)
            memory[i] = next_random(&seed) | 0x8080808080808080;
        memcpy(bytes + 8 * first - 1, piece - 1, 8 * count + 2);
        secrets_mask(&secrets, bytes, masked, sizeof memory);
        memset(memory + first, '*', 8 * count);
        assert_memory_equal(masked, memory, sizeof memory);
        secrets_deinit(&secrets);
    }
}

static void assert_masked(const struct secrets *secrets, const char *text, const char *expected)
{
    char padded[64] = {0}, masked[sizeof padded];

    snprintf(padded, sizeof padded, "%s", text);
    secrets_mask(secrets, (uint8_t *)padded, (uint8_t *)masked, sizeof padded);
    assert_string_equal(masked, expected);
}

TEST(knows_a_short_value_only_whole_and_spares_needed_text)
{
    static const char variables[] = "PIN=4711\0N=1\0HOME=/home/builder\0USER=root";
    struct secrets secrets = {0};

    secrets_add_needed(&secrets, "/home/builder/a.so", 18);
    secrets_add_needed(&secrets, "/bin/chroot", 11);
    secrets_add_variables(&secrets, variables, sizeof variables);
    assert_masked(&secrets, "pin 4711", "pin ****");
    assert_masked(&secrets, "pin 47112", "pin 47112");
    assert_masked(&secrets, "1", "1");
    assert_masked(&secrets, "/home/builder/a.so", "/home/builder/a.so");
    assert_masked(&secrets, "/bin/chroot", "/bin/chroot");
    secrets_deinit(&secrets);
}

TEST(hides_wide_copies_in_either_byte_order)
{
    static const char variable[] = "TOKEN=ghp_Zq8Xw3Kv9";
    struct secrets secrets = {0};

    secrets_add_variables(&secrets, variable, sizeof variable);
    for (size_t width = 2; width <= 4; width += 2)
        for (size_t place = 0; place < width; place += width - 1) {
            uint8_t memory[128] = {0}, expected[sizeof memory] = {0}, masked[sizeof memory];
            for (size_t i = 0; variable[6 + i]; i++) {
                memory[12 + i * width + place] = (uint8_t)variable[6 + i];
                expected[12 + i * width + place] = '*';
            }
            secrets_mask(&secrets, memory, masked, sizeof memory);
            assert_memory_equal(masked, expected, sizeof memory);
        }
    secrets_deinit(&secrets);
}

TEST(hides_a_copy_at_any_place_among_zeros)
{
    static const char variable[] = "PIN=4711";
    struct secrets secrets = {0};

    secrets_add_variables(&secrets, variable, sizeof variable);
    for (size_t width = 1; width <= 4; width *= 2)
        for (size_t start = 0; start < 300; start += 4) {
            uint8_t memory[324] = {0}, expected[sizeof memory] = {0}, masked[sizeof memory];
            for (size_t i = 0; variable[4 + i]; i++) {
                memory[start + i * width] = (uint8_t)variable[4 + i];
                expected[start + i * width] = '*';
            }
            memset(masked, 1, sizeof masked);
            secrets_mask(&secrets, memory, masked, sizeof memory);
            assert_memory_equal(masked, expected, sizeof memory);
        }
    secrets_deinit(&secrets);
}

TEST(bytes_that_are_no_wide_characters_match_no_secret)
{
    static const char variable[] = "KEY=\xff\xff\xff\xff\xff\xff\xff\xff";
    static const char memory[] = "/opt/an/ordinary/path/that/is/long/enough";
    uint8_t masked[sizeof memory];
    struct secrets secrets = {0};

    secrets_add_variables(&secrets, variable, sizeof variable);
    secrets_mask(&secrets, (const uint8_t *)memory, masked, sizeof memory);
    assert_memory_equal(masked, memory, sizeof memory);
    secrets_deinit(&secrets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hides_a_copy_and_spares_the_words_around_it),
        cmocka_unit_test(hides_a_copy_at_any_place_among_zeros),
        cmocka_unit_test(hides_wide_copies_in_either_byte_order),
        cmocka_unit_test(bytes_that_are_no_wide_characters_match_no_secret),
        cmocka_unit_test(knows_a_short_value_only_whole_and_spares_needed_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
