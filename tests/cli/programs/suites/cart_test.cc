// A googletest suite. Each test crashes in its own way, so choose one with --gtest_filter.
#include <gtest/gtest.h>

#include <sys/wait.h>
#include <thread>

static void crash()
{
    *static_cast<volatile int *>(nullptr) = 0;
}

static void need(bool condition)
{
    if (!condition)
        abort();
}

TEST(Cart, Passes)
{
}
TEST(Cart, Refund)
{
    need(false);
}
TEST(Cart, CrashesInAThreadAndHasALongName)
{
    std::thread(crash).join();
}
TEST(Cart, StartsAHelper)
{
    EXPECT_NE(system(getenv("HELPER")), 0);
}

// Its own capture of standard error makes this look like a death test.
TEST(Cart, Forks)
{
    testing::internal::CaptureStderr();
    if (fork() == 0)
        crash();
    wait(nullptr);
    testing::internal::GetCapturedStderr();
}

// The helper is started by one test, and crashes during the next.
static FILE *helper;
TEST(Leftover, Starts)
{
    helper = popen("echo >ready; read line; exec $HELPER", "w");
    ASSERT_EQ(system("cat ready; sleep 0.01"), 0);
}
TEST(Leftover, IsInnocent)
{
    pclose(helper);
}

struct Shelf : testing::Test {
    void SetUp() override
    {
        crash();
    }
};
TEST_F(Shelf, Fixture)
{
}

struct Between : testing::Test {
    static void TearDownTestSuite()
    {
        crash();
    }
};
TEST_F(Between, Tests)
{
}

struct Sizes : testing::TestWithParam<int> {
};
TEST_P(Sizes, Fit)
{
    need(GetParam() != 7);
}
INSTANTIATE_TEST_SUITE_P(Small, Sizes, testing::Values(1, 7));

template <class T> struct Typed : testing::Test {
};
using Types = testing::Types<char, long>;
TYPED_TEST_SUITE(Typed, Types);
TYPED_TEST(Typed, Width)
{
    need(sizeof(TypeParam) == 1);
}

TEST(NeedDeathTest, Dies)
{
    EXPECT_DEATH(need(false), "");
    EXPECT_DEATH(crash(), "");
}

TEST(NeedDeathTest, DiesThenCrashes)
{
    EXPECT_DEATH(need(false), "");
    crash();
}
