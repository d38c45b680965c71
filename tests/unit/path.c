#include "lib/base/path.h"
#include "tests/support/unit.h"

#include <stdio.h>

enum { MAX_PARTS = 8, PATH_SIZE = 64 };

TEST(examples)
{
    static const char *const cases[][2] = {
        {"/a//b/./c/", "/a/b/c"}, {"a/b/../../c", "c"},         {"./a/../../b", "../b"},
        {"../../a/..", "../.."},  {"/a/.../..b", "/a/.../..b"}, {"/", "/"},
    };
    char path[PATH_SIZE];

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        snprintf(path, sizeof path, "%s", cases[i][0]);
        assert_string_equal(path_simplify(path), cases[i][1]);
    }
}

TEST(agrees_with_a_stack_of_names)
{
    static const char *const parts[] = {"", ".", "..", "..", "a", "bc", "..."};
    uint64_t seed = 1;

    for (int round = 0; round < 20000; round++) {
        char path[PATH_SIZE] = ".", expected[PATH_SIZE] = "", *end = path + round % 2;
        const char *kept[MAX_PARTS];
        size_t depth = 0;
        for (uint64_t count = 1 + next_random(&seed) % MAX_PARTS; count--;) {
            const char *part = parts[next_random(&seed) % (sizeof parts / sizeof *parts)];
            end = stpcpy(stpcpy(end, "/"), part);
            if (strcmp(part, "..") == 0 && depth && strcmp(kept[depth - 1], "..") != 0)
                depth--;
            else if (*part && strcmp(part, ".") != 0)
                kept[depth++] = part;
        }
        end = stpcpy(expected, *path == '/' ? "/" : "");
        for (size_t i = 0; i < depth; i++)
            end = stpcpy(stpcpy(end, i ? "/" : ""), kept[i]);
        assert_string_equal(path_simplify(path), expected);
        assert_string_equal(path_simplify(path), expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples),
        cmocka_unit_test(agrees_with_a_stack_of_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
