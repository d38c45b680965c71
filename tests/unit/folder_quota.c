/* Which files a full folder loses. A name is "OWNERS-AGE": "ann.crash.-3". */
#include "lib/base/folder_quota.h"

#include "lib/base/folder.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static bool describe(void *context __attribute__((unused)), struct quota_file *file,
                     const struct stat *status __attribute__((unused)))
{
    const char *dash = strchr(file->name, '-');

    if (!dash)
        return false;
    snprintf(file->owners, sizeof file->owners, "%.*s", (int)(dash - file->name), file->name);
    file->time = strtoull(dash + 1, NULL, 10);
    file->size = 10;
    return true;
}

/* A name that starts with "!" is that of a file that must be deleted. */
static bool enforce(struct folder_quota quota, const char *const *names)
{
    char path[] = "/tmp/inquest-quota-XXXXXX";
    AUTO_CLOSE int folder = open(mkdtemp(path), O_PATH | O_DIRECTORY);

    for (const char *const *name = names; *name; name++)
        assert_int_equal(mknodat(folder, *name + (**name == '!'), S_IFREG | 0600, 0), 0);
    quota.describe = describe;
    bool fits = folder_quota_enforce(&quota, folder);
    assert_true(fits || errno == EDQUOT);
    for (const char *const *name = names; *name; name++)
        assert_int_equal(unlinkat(folder, *name + (**name == '!'), 0), -(**name == '!'));
    assert_int_equal(rmdir(path), 0);
    return fits;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(without_owners_the_oldest_go)
{
    assert_true(enforce((struct folder_quota){20}, NAMES("!-1", "!-2", "-10", "-11", "other")));
}

TEST(slack_is_freed_only_when_over_the_limit)
{
    assert_true(enforce((struct folder_quota){30, 10}, NAMES("-1", "-2", "-3")));
    assert_true(enforce((struct folder_quota){30, 10}, NAMES("!-1", "!-2", "-3", "-4")));
}

TEST(the_largest_owner_loses_its_largest_group)
{
    assert_true(enforce((struct folder_quota){40},
                        NAMES("a.x.-1", "b.x.-2", "!b.y.-3", "!b.y.-4", "b.y.-5", "c.y.-6")));
}

TEST(a_new_file_does_not_push_out_smaller_owners)
{
    struct quota_file large = {"b.-9", "b.", 25, 9};

    assert_false(enforce((struct folder_quota){40, .unwritten = &large}, NAMES("a.-1", "c.-2")));
    assert_true(enforce((struct folder_quota){40, .unwritten = &large}, NAMES("a.-1", "!b.-2")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_owners_the_oldest_go),
        cmocka_unit_test(slack_is_freed_only_when_over_the_limit),
        cmocka_unit_test(the_largest_owner_loses_its_largest_group),
        cmocka_unit_test(a_new_file_does_not_push_out_smaller_owners),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
