#include "cmd/isolate/sandbox.h"
#include "cmd/common/out_of_memory.h"

#include "tests/support/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USER = 4321, GROUP = 4322, OTHER_GROUP = 4323, MIB = 64 };

static char path[] = "/tmp/inquest-sandbox-XXXXXX";

static int make_file(void **state)
{
    (void)state;
    return close(mkstemp(path));
}

static int remove_file(void **state)
{
    (void)state;
    return unlink(path);
}

static bool succeeds_as(uid_t uid, bool (*attempt)(void))
{
    struct sandbox sandbox = {{uid, GROUP, {OTHER_GROUP}, 1}, -1, 60, MIB};
    struct inquest_error error;
    int status;
    pid_t child = fork();

    if (child == 0)
        _exit(sandbox_enter(&sandbox, &error) ? 10 + attempt() : 1);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_in_range(WEXITSTATUS(status), 10, 11);
    return WEXITSTATUS(status) == 11;
}

static bool reading(void)
{
    return open(path, O_RDONLY) >= 0;
}

static bool changing(void)
{
    return open(path, O_WRONLY) >= 0 || open(path, O_RDWR) >= 0 ||
           open(path, O_RDONLY | O_TRUNC) >= 0 || open(path, O_RDONLY | O_CREAT, 0600) >= 0 ||
           chmod(path, 0666) == 0 || unlink(path) == 0;
}

static bool making_a_socket(void)
{
    return socket(AF_INET, SOCK_STREAM, 0) >= 0 || socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
}

static bool executing(void)
{
    return execl("/bin/true", "true", NULL) == 0;
}

static bool loosening(void)
{
    return prctl(PR_SET_DUMPABLE, 1) == 0 || setsid() >= 0 || kill(getpid(), 0) == 0 ||
           setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0;
}

static bool maps(size_t mib)
{
    return mmap(NULL, mib << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
           MAP_FAILED;
}

static bool keeping_to_the_memory_limit(void)
{
    out_of_memory_tolerate(true);
    return maps(MIB / 2) && !maps(MIB);
}

static bool mapping_a_large_file(void)
{
    return mmap(NULL, 4 * MIB << 20, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0) != MAP_FAILED;
}

TEST(reads_and_nothing_else)
{
    assert_true(succeeds_as(geteuid(), reading));
    assert_false(succeeds_as(geteuid(), changing));
    assert_false(succeeds_as(geteuid(), making_a_socket));
    assert_false(succeeds_as(geteuid(), executing));
    assert_false(succeeds_as(geteuid(), loosening));
    assert_true(succeeds_as(geteuid(), keeping_to_the_memory_limit));
    assert_true(succeeds_as(geteuid(), mapping_a_large_file));
}

TEST(sees_what_its_user_sees)
{
    if (geteuid() != 0)
        skip();
    assert_false(succeeds_as(USER, reading));
    assert_int_equal(chown(path, USER, 0), 0);
    assert_true(succeeds_as(USER, reading));
    assert_false(succeeds_as(0, reading));
    assert_int_equal(chown(path, 0, OTHER_GROUP) | chmod(path, 0640), 0);
    assert_true(succeeds_as(USER, reading));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_and_nothing_else),
        cmocka_unit_test(sees_what_its_user_sees),
    };

    return cmocka_run_group_tests(tests, make_file, remove_file);
}
