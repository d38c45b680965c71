/* docs/last-words.md lists the versions that these rows were checked against. */
#include "lib/triage/libraries/endings.h"

#define FORMS(...) ((const struct message_form[]){__VA_ARGS__, {0}})

/* "F20270104 14:53:05.338907 26905 shard.cc:20] ", where F is for fatal. The time and the thread
 * are dropped. */
#define FATAL_LOG_LINE "F[0-9]{4,8} [0-9:.]+ +[0-9]+ ([^ ]+:[0-9]+] .*[^\n])"

/* A message with no values in it tells one bug from another. One word alone could be a value. */
#define CONSTANT_TEXT(prefix, cause)                   \
    {                                                  \
        "^" prefix "(.* .*)", cause, DETAIL_IF_LITERAL \
    }

/* clang-format off */
static const struct message_form google_checks[] = {
    {"^[^ ]+ Check failed: '(.*)' Must be non (NULL|nullptr)$", "assertion"},
    {"^[^]]+] Check failed: (.*)", "assertion", DETAIL_LITERAL_START},
    {"^Check failed: (.*)", "assertion", DETAIL_LITERAL_START},
    {"^[^ ]+ CHECK_STR[A-Z]+ failed: (.*)", "assertion", DETAIL_LITERAL_START},
    {"^[^]]+] RAW: Check (([^ ]| [^f]| f[^a]| fa[^i])*) failed: ", "assertion"},
    {"^[^]]+] RAW: Attempting to fetch value instead of handling error ", "assertion"},
    CONSTANT_TEXT("[^]]+] RAW: ", "abort"),
    CONSTANT_TEXT("[^]]+] ", "abort"),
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
    CONSTANT_TEXT("", "abort"),
    {0},
};

static const struct message_form qt_checks[] = {
    {"^ASSERT: \"(.*)\" in file .*, line [0-9]+$", "assertion"},
    {"^ASSERT failure in [^\"]*: \"(.*)\", file .*, line [0-9]+$", "assertion", DETAIL_IF_LITERAL},
    {"^ASSERT failure in ([^\"]*): \"", "assertion"},
    CONSTANT_TEXT("", "abort"),
    {0},
};

/* Some builds keep literals in writable memory, so a constant text cannot be told as above. */
static const struct message_form zig_checks[] = {
    {"^(index out of bounds|sentinel mismatch|attempt to unwrap error: .*)", "panic"},
    {"^(integer overflow|division by zero|reached unreachable code|attempt to use null value|"
     "cast causes pointer to be null|incorrect alignment|invalid enum value|"
     "integer does not fit in destination type|switch on corrupt value)$", "panic"},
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
    {LIBRARY_GLIB, WORDS("g_log"), "abort", "GLib",
     {{ORIGIN_ARGUMENT, 2, .layout = LAYOUT_FORMAT}}, glib_checks},
    {LIBRARY_GLIB, WORDS("g_log_structured_standard"), "abort", "GLib",
     {{ORIGIN_ARGUMENT, 5, .layout = LAYOUT_FORMAT}}, glib_checks},
    /* g_return_if_fail_warning() reaches g_log() by a tail call, which loses the format. */
    {LIBRARY_GLIB, WORDS("g_logv"), "abort", "GLib",
     {{ORIGIN_OWN_POINTER}, {ORIGIN_OWN_POINTER, .pattern = "^[ -~]+: assertion '.*' failed$"}},
     glib_checks},
    /* g_assertion_message() may abort from a part that has no name. The variable is set only then. */
    {LIBRARY_GLIB, NULL, NULL, "GLib", {{ORIGIN_VARIABLE, .name = "__glib_assert_msg"}}, glib_checks},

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
     {{ORIGIN_BUFFER, .pattern = "([[:alnum:]_./+-]+\\.(cc|h):[0-9]+] [ -~]*[!-~]) *\n"},
      {ORIGIN_BUFFER, .pattern = "(memory (allocation bug|stomping bug|allocation/deallocation)[ -~]*)"}},
     FORMS({"Out of memory|memfs_malloc", "abort"}, {"^", "heap-corruption"})},

    /* libgomp and libgfortran exit after their errors, and so leave no core. */
    {LIBRARY_OPENMP, NULL, NULL, "OpenMP's runtime",
     {{ORIGIN_DEAD_BUFFER, .pattern = "(OMP: Error #[0-9]+: [ -~]*(\nOMP: [ -~]*)*)\n"}},
     FORMS({"^OMP: Error #13: ", "assertion"})},
    {LIBRARY_FORTRAN, WORDS("Fortran::runtime::Terminator::Crash"), "abort", "Flang's runtime",
     {{ORIGIN_ARGUMENT, 1, .layout = LAYOUT_FORMAT}}},

    /* A formatted message is in a buffer that safe builds fill with 0xaa first. */
    {LIBRARY_ZIG, WORDS("defaultPanic", "debug.defaultPanic", "default_panic", "builtin.default_panic",
                        "panicImpl", "debug.panicImpl"),
     "panic", "Zig",
     {{ORIGIN_ARGUMENT, 0, .layout = LAYOUT_SLICE},
      {ORIGIN_ARGUMENT, 0, .pattern = "^(.*[^\xaa])\xaa{8}"}},
     zig_checks},

    {LIBRARY_D, WORDS("_d_throw", "_d_throw_exception", "_d_throwdwarf"),
     "uncaught-exception", "D's runtime",
     {{ORIGIN_ARGUMENT, 0, .layout = LAYOUT_D_THROWABLE},
      {ORIGIN_NEARBY_POINTER, .layout = LAYOUT_D_THROWABLE}},
     FORMS({"^core\\.exception\\.AssertError", "assertion"}, {"^([^:]*)", "uncaught-exception"})},

    /* glog in a stripped program. Only a fatal line is put in static memory. Its own frames fill the
     * signature, so the detail is the file and the line, which do not vary within one build. */
    {LIBRARY_NONE, NULL, NULL, "glog",
     {{ORIGIN_STATIC_POINTER, .skip_bytes = 4, .pattern = "^" FATAL_LOG_LINE}},
     FORMS({"^([^ ]+)] (Check|CHECK_STR[A-Z]+) failed: ", "assertion"}, {"^([^ ]+)]", "abort"})},

    /* Redis and Valkey, then PostgreSQL. Only a name shows that their text is a condition. */
    {LIBRARY_NONE, WORDS("_serverAssertWithInfo"), "assertion", "the server",
     {{ORIGIN_ARGUMENT, 2}}, whole_condition},
    {LIBRARY_NONE, WORDS("_serverAssert", "ExceptionalCondition"), "assertion", "the server",
     {{ORIGIN_ARGUMENT, 0}}, whole_condition},
    {LIBRARY_NONE, WORDS("_serverPanic"), "abort", "the server's panic function",
     {{ORIGIN_ARGUMENT, 2, .layout = LAYOUT_FORMAT}}},
    {LIBRARY_NONE, WORDS("errfinish"), NULL, "PostgreSQL's log",
     {{ORIGIN_OBJECT, .name = "errordata", .layout = LAYOUT_POSTGRESQL_PANIC}}},
};

const struct location_form location_forms[] = {
    {"^([^ :]+):[0-9]+] ", "^[^ :]+:([0-9]+)] "},
    {"^\\[([^ ]+) : [0-9]+] RAW: ", "^[^ ]+ : ([0-9]+)] "},
    {"^[^:]*:?ERROR:([^:]+):[0-9]+:", "^[^:]*:?ERROR:[^:]+:([0-9]+):"},
    {"^ASSERT.*\"[, in]* file (.*), line [0-9]+$", ", line ([0-9]+)$"},
    {0},
};
/* clang-format on */

const size_t ending_count = LENGTH(endings);
