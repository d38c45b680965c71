/* docs/last-words.md lists the versions that these rows were checked against. */
#include "lib/triage/libraries/endings.h"

#define FORMS(...) ((const struct message_form[]){__VA_ARGS__, {0}})

/* "F20270104 14:53:05.338907 26905 shard.cc:20] ", where F is for fatal. The time and the thread
 * are dropped. */
#define FATAL_LOG_LINE "F[0-9]{4,8} [0-9:.]+ +[0-9]+ ([^ ]+:[0-9]+] .*[^\n])"

/* clang-format off */
static const struct message_form google_checks[] = {
    {"^[^ ]+ Check failed: ('.*') Must be non NULL$", "assertion"},
    {"^[^ ]+ Check failed: (.*)", "assertion", .is_run_on = true},
    {"^Check failed: (.*)", "assertion", .is_run_on = true},
    {"^[^ ]+ CHECK_STR[A-Z]+ failed: (.*)", "assertion", .is_run_on = true},
    {"^[^]]+] RAW: Check (([^ ]| [^f]| f[^a]| fa[^i])*) failed: ", "assertion"},
    {"^[^]]+] RAW: Attempting to fetch value instead of handling error ", "assertion"},
    {0},
};

/* GLib quotes the values after the condition, and the strings among them may hold anything. */
static const struct message_form glib_checks[] = {
    {"^[^\"]*: assertion failed \\((([^)]|\\)+[^):])*\\)*)\\): ", "assertion"},
    {": assertion failed: \\((.*)\\)$", "assertion"},
    {": '(.*)' should (not )?be (TRUE|FALSE|NULL|nullptr)$", "assertion"},
    {": (code should not be reached)$", "assertion"},
    {"^[^']*: assertion '(.*)' failed$", "assertion"},
    {"^\\([^ ]+:[0-9]+\\):.* runtime check failed: \\((.*)\\)$", "assertion"},
    {0},
};

static const struct message_form qt_checks[] = {
    {"^ASSERT: \"(.*)\" in file .*, line [0-9]+$", "assertion"},
    /* The explanation that follows may be made at run time. */
    {"^ASSERT failure in ([^\"]*): \"", "assertion"},
    {0},
};

static const struct message_form whole_condition[] = {{"(.*)", "assertion"}, {0}};

const struct ending endings[] = {
    /* The line is in a LogMessageData, after an int. The LogMessage's second word points at that. */
    {LIBRARY_GLOG, WORDS("google::LogMessageFatal::~LogMessageFatal", "google::LogMessage::SendToLog",
                         "google::LogMessage::~LogMessage"),
     "abort", "glog",
     {{ORIGIN_NEARBY_POINTER, .skip_bytes = 4, .pattern = "^" FATAL_LOG_LINE},
      {ORIGIN_ARGUMENT, 0, .member = 1, .skip_bytes = 4}},
     google_checks},
    {LIBRARY_GLOG, WORDS("google::RawLog__"), "abort", "glog",
     {{ORIGIN_BUFFER, .pattern = FATAL_LOG_LINE}}, google_checks},

    {LIBRARY_ABSEIL, WORDS("absl::*log_internal::LogMessageFatal::~LogMessageFatal",
                           "absl::*log_internal::LogMessageDebugFatal::~LogMessageDebugFatal",
                           "absl::*log_internal::LogMessage::~LogMessage",
                           "absl::*log_internal::LogMessage::Flush",
                           "absl::*log_internal::LogMessage::Die"),
     "abort", "abseil",
     {{ORIGIN_NEARBY_POINTER, .layout = LAYOUT_INNER_POINTER, .pattern = "^" FATAL_LOG_LINE}},
     google_checks},
    {LIBRARY_ABSEIL, WORDS("absl::*raw_log*_internal::RawLog"), "abort", "abseil",
     {{ORIGIN_BUFFER, .pattern = "(\\[[^][ ]+ : [0-9]+] RAW: .*[^\n])"}}, google_checks},
    /* what() makes the text when it is first called, as std::terminate() does. */
    {LIBRARY_ABSEIL, WORDS("absl::*internal_statusor::ThrowBadStatusOrAccess"), NULL, "abseil",
     {{ORIGIN_NEARBY_POINTER, .pattern = "^Bad StatusOr access: "}},
     FORMS({"^(Bad StatusOr access)", "uncaught-exception"})},

    {LIBRARY_GLIB, WORDS("g_assertion_message*"), "assertion", "GLib",
     {{ORIGIN_VARIABLE, .name = "__glib_assert_msg"}}, glib_checks},
    /* A GLogField is a key, then a value. */
    {LIBRARY_GLIB, WORDS("g_log_default_handler", "g_log_structured_standard", "g_log_structured"),
     "abort", "GLib", {{ORIGIN_OWN_POINTER, .name = "MESSAGE"}}, glib_checks},
    {LIBRARY_GLIB, WORDS("g_logv"), "abort", "GLib", {{ORIGIN_OWN_POINTER}}, glib_checks},
    {LIBRARY_GLIB, WORDS("g_log"), "abort", "GLib",
     {{ORIGIN_ARGUMENT, 2, .layout = LAYOUT_FORMAT}}, glib_checks},
    {LIBRARY_GLIB, WORDS("g_log_structured_standard"), "abort", "GLib",
     {{ORIGIN_ARGUMENT, 5, .layout = LAYOUT_FORMAT}}, glib_checks},

    /* Qt frees the text of qFatal() before it aborts. The first argument is `this`. */
    {LIBRARY_QT, WORDS("QMessageLogger::*(char const*, ...) const"), "abort", "Qt",
     {{ORIGIN_ARGUMENT, 1, .layout = LAYOUT_FORMAT}}, qt_checks},
    {LIBRARY_QT, WORDS("QMessageLogger::*(QLoggingCategory const&*, ...) const"), "abort", "Qt",
     {{ORIGIN_ARGUMENT, 2, .layout = LAYOUT_FORMAT}}, qt_checks},
    {LIBRARY_QT, WORDS("qt_assert(*"), "assertion", "Qt", {{ORIGIN_ARGUMENT, 0}}, whole_condition},
    /* A QDebug points at a stream, which has a QTextStream of two words and then the text. */
    {LIBRARY_QT, WORDS("QDebug::~QDebug"), "abort", "Qt",
     {{ORIGIN_OWN_POINTER, .skip_words = 2, .layout = LAYOUT_QSTRING}}, qt_checks},

    /* The program defines these, if it has BOOST_ENABLE_ASSERT_HANDLER. */
    {LIBRARY_BOOST, WORDS("boost::assertion_failed", "boost::assertion_failed_msg"),
     "assertion", "Boost", {{ORIGIN_ARGUMENT, 0}}, whole_condition},

    /* jemalloc prints warnings with the same prefix, so only its fatal texts are listed. */
    {LIBRARY_JEMALLOC, NULL, NULL, "jemalloc",
     {{ORIGIN_BUFFER, .pattern = "((<jemalloc>: (size mismatch|Write-after-free) detected|"
                                 "<jemalloc>: Invalid deallocation detected|Use after free error|"
                                 "Heap overflow detected)[ -~]*)"},
      {ORIGIN_DEAD_BUFFER, .pattern = "(<jemalloc>: [^ ]+: (Failed assertion|Unreachable code)[ -~]*)\n"},
      {ORIGIN_DEAD_BUFFER, .pattern = "(<jemalloc>: Abort \\(abort_conf[ -~]*)\n"}},
     FORMS({"^<jemalloc>: Abort ", "abort"}, {"^", "heap-corruption"})},
    {LIBRARY_TCMALLOC, NULL, NULL, "tcmalloc",
     {{ORIGIN_BUFFER, .pattern = "([[:alnum:]_./+-]+\\.(cc|h):[0-9]+] [ -~]*[!-~]) *\n"}},
     FORMS({"Out of memory|memfs_malloc", "abort"}, {"^", "heap-corruption"})},

    /* libgomp and libgfortran exit after their errors, and so leave no core. */
    {LIBRARY_OPENMP, NULL, NULL, "OpenMP's runtime",
     {{ORIGIN_DEAD_BUFFER, .pattern = "(OMP: Error #[0-9]+: [ -~]*(\nOMP: [ -~]*)*)\n"}},
     FORMS({"^OMP: Error #13: ", "assertion"})},
    {LIBRARY_FORTRAN, WORDS("Fortran::runtime::Terminator::Crash"), "abort", "Flang's runtime",
     {{ORIGIN_ARGUMENT, 1, .layout = LAYOUT_FORMAT}}},

    {LIBRARY_ZIG, WORDS("debug.defaultPanic", "builtin.default_panic", "debug.panicImpl"),
     "panic", "Zig", {{ORIGIN_ARGUMENT, 0, .layout = LAYOUT_SLICE}}},

    {LIBRARY_D, WORDS("_d_throw", "_d_throw_exception", "_d_throwdwarf"),
     "uncaught-exception", "D's runtime",
     {{ORIGIN_ARGUMENT, 0, .layout = LAYOUT_D_THROWABLE},
      {ORIGIN_NEARBY_POINTER, .layout = LAYOUT_D_THROWABLE}},
     FORMS({"^core\\.exception\\.AssertError", "assertion"}, {"^([^:]*)", "uncaught-exception"})},
};
/* clang-format on */

const size_t ending_count = LENGTH(endings);
