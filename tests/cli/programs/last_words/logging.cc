/* Dies by the macros that glog and abseil have in common. */
#include "bugs.h"

#include <cerrno>
#include <string>
#include <thread>
#ifdef ABSEIL
#include <absl/log/check.h>
#include <absl/log/log.h>
#else
#include <glog/logging.h>
#include <glog/raw_logging.h>
#endif

BUG(check)
{
    CHECK(three > 5 && three != ']') << "shard " << three;
}
BUG(check_bare)
{
    CHECK(three > 5);
}
BUG(check_equal)
{
    CHECK_EQ(three + 1, 7) << "shard count";
}
BUG(check_strings)
{
    CHECK_STREQ(three ? "a (b" : "", "c");
}
BUG(check_errno)
{
    errno = ENOENT;
    PCHECK(three < 0) << "open";
}
BUG(fatal)
{
    LOG_IF(FATAL, three) << "disk " << three << " is gone\nfor good";
}
BUG(fatal_long)
{
    LOG_IF(FATAL, three) << std::string(1000, 'x') << " end";
}

BUG(error_then_abort)
{
    LOG(ERROR) << "Check failed: harmless";
    if (three)
        abort();
}

BUG(beside_logger)
{
    std::thread([] {
        for (;;)
            LOG(ERROR) << "Check failed: other thread";
    }).detach();
    LOG(ERROR) << "earlier";
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    LOG_IF(FATAL, three) << "this thread";
}

#ifndef ABSEIL
BUG(check_not_null)
{
    char *name = three ? nullptr : getenv("A");
    CHECK_NOTNULL(name);
}
BUG(raw)
{
    if (three)
        RAW_LOG(FATAL, "page %d is lost", three);
    three = 0;
}
BUG(raw_check)
{
    RAW_CHECK(three == 4, "no pages");
    three = 0;
}
BUG(fail_directly)
{
    LOG(ERROR) << "harmless";
    RAW_LOG(ERROR, "harmless");
    if (three)
        google::LogMessage::Fail();
}
#endif

int main(int argc, char **argv)
{
#ifndef ABSEIL
    FLAGS_logtostderr = true;
    google::InitGoogleLogging(argv[0]);
    if (argc > 2)
        google::InstallFailureSignalHandler();
    RUN(check_not_null);
    RUN(raw);
    RUN(raw_check);
    RUN(fail_directly);
#endif
    RUN(check);
    RUN(check_bare);
    RUN(check_equal);
    RUN(check_strings);
    RUN(check_errno);
    RUN(fatal);
    RUN(fatal_long);
    RUN(error_then_abort);
    RUN(beside_logger);
    return three;
}
