/* A change here changes signatures: see docs/grouping.md. */
#include "lib/base/known_libraries.h"

#include <stddef.h>

/* clang-format off */
const struct known_library known_libraries[LIBRARY_COUNT] = {
    [LIBRARY_SANITIZER] = {
        .modules = WORDS("lib[altm]san.so*", "libubsan.so*", "libhwasan.so*", "libclang_rt.*"),
        .files = WORDS("*/libsanitizer/*", "*/compiler-rt/lib/*san*/*"),
        .reserved_names = WORDS(
            "__sanitizer::*", "__sanitizer_*", "__asan::*", "__asan_*", "__lsan::*",
            "__lsan_*", "__tsan::*", "__tsan_*", "__msan::*", "__msan_*", "__ubsan::*", "__ubsan_*",
            "__hwasan::*", "__hwasan_*", "__interceptor_*", "___interceptor_*"),
        .common_names = WORDS(
            "asan_thread_start(*", "printf_common(*", "scanf_common(*", "MemcmpInterceptorCommon(*",
            "handleTypeMismatchImpl(*", "handleIntegerOverflowImpl<*", "handle*Impl(__ubsan::*"),
    },
    [LIBRARY_JEMALLOC] = {
        .modules = WORDS("libjemalloc*.so*"),
        .files = WORDS("*jemalloc/internal/*", "*/jemalloc/src/*", "*/jemalloc-[0-9]*/src/*"),
        .reserved_names = WORDS("_rjem_*"),
        .common_names = WORDS(
            "je_*", "mallocx", "rallocx", "dallocx", "sdallocx", "safety_check_fail*",
            "tcache_bin_flush_*", "rtree_leaf_elm_lookup_hard", "handleOOM(*", "fallback_impl<*"),
    },
    [LIBRARY_TCMALLOC] = {
        .modules = WORDS("libtcmalloc*.so*"),
        .files = WORDS("*/gperftools/src/*", "*/gperftools-[0-9]*/src/*", "*src/tcmalloc.cc"),
        .reserved_names = WORDS("tcmalloc::*", "TCMalloc*"),
        .common_names = WORDS(
            "tc_malloc*", "tc_calloc", "tc_realloc", "tc_free*", "tc_new*", "tc_delete*",
            "(anonymous namespace)::InvalidFree", "(anonymous namespace)::InvalidGetSizeForRealloc",
            "(anonymous namespace)::free_null_or_invalid", "(anonymous namespace)::do_free_pages",
            "MallocBlock::*", "DebugDeallocate(*"),
    },
    [LIBRARY_GLOG] = {
        .modules = WORDS("libglog.so*", "libglogd.so*", "libng-log.so*"),
        .files = WORDS("*/glog/logging.h", "*/glog*/src/logging.cc", "*/glog*/src/utilities.cc",
                      "*/glog*/src/signalhandler.cc", "*/glog*/src/raw_logging.cc"),
        .reserved_names = WORDS(
            "google::LogMessage*", "google::ErrnoLogMessage::*", "google::LogDestination::*",
            "google::NullStream*", "google::RawLog__", "google::logging_fail", "google::logging::*",
            "google::CheckNotNull", "google::Check_*", "google::MakeCheckOpString",
            "google::DumpStackTraceAndExit", "google::glog_internal_namespace_::*",
            "google::(anonymous namespace)::FailureSignalHandler", "nglog::*",
            "google::(anonymous namespace)::InvokeDefaultSignalHandler"),
    },
    [LIBRARY_ABSEIL] = {
        .modules = WORDS("libabsl_*.so*", "libabseil_dll.so*"),
        .files = WORDS("*/include/absl/*", "*/abseil-cpp*/absl/*", "*/com_google_absl/absl/*"),
        .reserved_names = WORDS("absl::*", "AbslInternal*"),
    },
    [LIBRARY_GLIB] = {
        .modules = WORDS("libglib-2.0.so*", "libgobject-2.0.so*", "libgio-2.0.so*"),
        .files = WORDS("*/glib-2.0/*", "*glib/gmessages.c", "*glib/gtestutils.c", "*glib/gmem.c",
                      "*glib/gbacktrace.c", "*glib/gthread*.c", "*glib/gmain.c"),
        .reserved_names = WORDS(
            "g_log", "g_logv", "g_log_structured*", "g_log_default_handler", "g_log_writer_*",
            "_g_log_*", "g_assertion_message*", "g_return_if_fail_warning", "g_warn_message"),
        .common_names = WORDS(
            "g_abort", "g_on_error_*", "g_malloc*", "g_realloc*", "g_free", "g_strdup*",
            "g_thread_*", "g_mutex_*", "g_main_*", "g_hash_table_*", "g_string_*", "g_list_*",
            "g_slist_*", "g_array_*", "g_ptr_array_*", "g_slice_*", "g_str_*", "g_test_*",
            "g_idle_dispatch", "g_timeout_dispatch"),
    },
    [LIBRARY_QT] = {
        .modules = WORDS("libQt[56]*.so*", "libQtCore.so*", "libQtGui.so*"),
        .files = WORDS("*/QtCore/*", "*/QtGui/*", "*/QtWidgets/*", "*/src/corelib/*/q*"),
        .reserved_names = WORDS(
            "QMessageLogger::*", "QDebug::*", "QtPrivate::*", "qt_assert(*", "qt_assert_x(*",
            "qt_message(*", "qt_message_*", "qt_maybe_message_fatal*", "qt_check_pointer(*",
            "qAbort(*", "qBadAlloc(*", "qTerminate(*"),
        .common_names = WORDS(
            "QObject::*", "QMetaObject::*", "QCoreApplication*", "QEventLoop::*", "QThread::*",
            "QThreadPrivate::*", "QEventDispatcher*", "QTimer*", "QString::*", "QByteArray::*",
            "QList<*", "QVector<*", "QHash<*", "QMap<*", "doActivate<*"),
    },
    [LIBRARY_BOOST] = {
        .modules = WORDS("libboost_*.so*"),
        .files = WORDS("*/include/boost/*"),
        .reserved_names = WORDS("boost::*"),
    },
    [LIBRARY_OPENMP] = {
        .modules = WORDS("libgomp[.-]*", "libomp[.-]*", "libiomp5[.-]*"),
        .files = WORDS("*/libgomp/*", "*/openmp/runtime/src/*"),
        .reserved_names = WORDS("GOMP_*", "__kmp_*", "__kmpc_*", ".omp_task_entry"),
        .common_names = WORDS("gomp_*"),
    },
    [LIBRARY_FORTRAN] = {
        .modules = WORDS("libgfortran[.-]*", "libquadmath[.-]*", "libflang_rt*",
                        "libFortranRuntime*"),
        .files = WORDS("*/libgfortran/*"),
        .reserved_names = WORDS("_gfortran_*", "_gfortrani_*", "_FortranA*", "Fortran::runtime::*"),
    },
    [LIBRARY_ZIG] = {
        .files = WORDS("*/lib/std/*.zig", "*/zig/std/*.zig", "*/compiler_rt/*.zig",
                      "*/ubsan_rt.zig"),
        .common_names = WORDS(
            "debug.panic*", "debug.defaultPanic", "debug.FullPanic*", "debug.assert",
            "debug.handleSegfault*", "builtin.default_panic", "builtin.panic*", "posix.abort",
            "posix.raise", "process.abort", "os.abort", "os.linux.*", "start.*Main*", "start.main",
            "defaultPanic", "callMainWithArgs", "posixCallMainAndExit"),
    },
    [LIBRARY_D] = {
        .modules = WORDS("libgphobos.so*", "libgdruntime.so*", "libphobos2*.so*",
                        "libdruntime*.so*"),
        .files = WORDS("*/libphobos/*", "*/include/d/*", "*/druntime/src/*",
                      "*/druntime/import/*"),
        .reserved_names = WORDS("_d_run_main*", "_d_throw*", "_d_assert*", "_d_array*"),
        .common_names = WORDS(
            "_d_*", "core.*.*", "rt.*.*", "gcc.deh.*", "std.*.*", "object.*", "onAssertError*",
            "onRangeError", "onArray*Error", "onOutOfMemoryError*", "thread_entryPoint"),
    },
    [LIBRARY_GO] = {
        .reserved_names = WORDS("runtime.*", "runtime/*", "internal/runtime/*"),
    },
    [LIBRARY_RUST] = {
        .modules = WORDS("libstd-*.so"),
        .files = WORDS("/rustc/*", "/rust/deps/*", "/usr/src/rustc-*", "*library/std/src/*",
                      "*library/core/src/*", "*library/alloc/src/*", "*library/panic_*/src/*"),
        .reserved_names = WORDS("__rust_*", "__rustc::*", "__rdl_*", "__rg_oom", "rust_panic",
                               "rust_begin_unwind", "rust_oom"),
        .common_names = WORDS("std::*", "core::*", "alloc::*", "hashbrown::*", "panic_abort::*",
                             "panic_unwind::*", "usize as core::*", "&T as core::*",
                             "F as core::*", "begin_panic_handler"),
        .names_lack_parameters = true,
    },
    [LIBRARY_CXX] = {
        .modules = WORDS("libstdc++.*", "libc++.*", "libc++abi.*", "libgcc_s[.-]*", "libunwind.*"),
        .files = WORDS("*/include/c++/*", "*/include/*/c++/*", "*/libstdc++-v3/*", "*/libgcc/*",
                      "*/libcxx/src/*", "*/libcxx/include/*", "*/libcxxabi/*", "*/libunwind/src/*"),
        .reserved_names = WORDS(
            "__cxa_*", "__cxxabiv1::*", "__gnu_cxx::*", "__gxx_personality_*", "_Unwind_*",
            "__gnu_Unwind_*", "__clang_call_terminate", "__dynamic_cast", "std::terminate"),
        .common_names = WORDS(
            "std::*", "operator new*", "operator delete*", "abort_message", "__abort_message",
            "demangling_terminate_handler(*", "execute_native_thread_routine"),
    },
    [LIBRARY_C] = {
        .modules = WORDS("libm.so*", "libm-[0-9]*", "libdl[.-]*", "librt[.-]*", "\\[vdso\\]"),
        .files = WORDS(
            "*/usr/include/*", "/usr/*-linux-*/include/*", "*/lib/gcc*/include/*", "/usr/lib/llvm*",
            "*/lib/clang/*/include/*", "*/glibc-[0-9]*/*", "*sysdeps/unix/*", "*sysdeps/posix/*",
            "*sysdeps/nptl/*", "*sysdeps/*/multiarch/*", "*nptl/pthread_*.c", "*stdlib/abort.c",
            "*malloc/malloc.c", "*/musl-[0-9]*/*", "*/musl/src/*", "*/musl/arch/*",
            "*/libc/include/*"),
        .reserved_names = WORDS(
            "_start", "__libc_*", "__GI_*", "__assert_fail*", "__assert_perror_fail",
            "__stack_chk_fail*", "__fortify_fail", "__chk_fail", "__restore_rt", "_IO_*"),
        /* Names that C and POSIX keep for the library, and glibc's and musl's inner ones. */
        .common_names = WORDS(
            "abort", "raise", "gsignal", "kill", "tgkill", "exit", "_exit", "syscall", "clone",
            "clone3", "__clone*", "thread_start", "start_thread", "libc_start_main_stage2",
            "_start_c", "__restore*", "__run_exit_handlers", "_dl_*", "pthread_*", "__pthread_*",
            "___pthread_*", "__lll_*", "__futex_*", "futex_wait", "__syscall*", "__kernel_*",
            "__internal_syscall*", "__aeabi_*", "__*div*i3", "__*mod*i3", "__*_chk", "__malloc_*",
            "malloc", "calloc", "realloc", "free", "cfree", "aligned_alloc", "posix_memalign",
            "malloc_printerr*", "malloc_consolidate", "munmap_chunk", "mremap_chunk", "sysmalloc",
            "unlink_chunk", "_int_malloc", "_int_free*", "_int_realloc", "_int_memalign",
            "tcache_double_free_verify", "__mem*_*", "__wmem*_*", "__st*cpy*", "__str*cmp*",
            "__str*len*", "__str*chr*", "__str*cat*", "__str*spn*", "__strstr*", "__strdup",
            "__*strto*_internal", "__wcs*_*", "memcpy", "mempcpy", "memmove", "memset", "memcmp",
            "bcmp", "memchr", "memrchr", "memmem", "strlen", "strnlen", "strcpy", "stpcpy",
            "strncpy", "stpncpy", "strcat", "strncat", "strcmp", "strncmp", "strcasecmp",
            "strncasecmp", "strchr", "strchrnul", "strrchr", "strstr", "strspn", "strcspn",
            "strdup", "strndup", "strtok", "strtok_r", "strtol", "strtoll", "strtoul", "strtoull",
            "strtoq", "strtouq", "strtod", "__isoc*", "atoi", "atol", "atof", "wcslen", "qsort",
            "qsort_r", "__qsort_r", "bsearch", "msort_with_tmp", "printf", "fprintf", "sprintf",
            "snprintf", "dprintf", "asprintf", "vprintf", "vfprintf", "vsprintf", "vsnprintf",
            "vasprintf", "__*printf", "__v*printf_internal", "__printf_*", "printf_core",
            "sscanf", "fscanf", "__vfscanf_internal", "puts", "fputs", "fputc", "putc", "fgets",
            "fgetc", "getc", "getline", "getdelim", "fread", "fwrite", "fflush", "fseek", "ftell",
            "fileno", "fclose", "sleep", "usleep", "nanosleep", "__nanosleep", "clock_nanosleep",
            "__clock_nanosleep*", "pause", "sigsuspend", "__*_sse2*", "__*_ssse3*", "__*_sse4*",
            "__*_avx2*", "__*_avx512*", "__*_evex*", "strpbrk", "__strpbrk*", "strcasestr",
            "strsep", "strcoll", "strcoll_l", "strtof", "strtold", "strlcpy", "strlcat", "memccpy",
            "wcscpy", "wcscmp", "mbstowcs", "wcstombs", "getenv", "setenv", "putenv", "unsetenv",
            "opendir", "readdir", "readdir64", "closedir", "fopen", "fopen64", "feof", "ferror",
            "ungetc", "rewind", "fseeko", "ftello", "setvbuf", "perror", "localtime", "localtime_r",
            "gmtime", "gmtime_r", "mktime", "ctime", "asctime", "strftime", "__strftime*",
            "__tz_convert", "__mktime_internal", "regcomp", "regexec", "regfree", "longjmp",
            "siglongjmp", "sem_wait", "sem_post", "__new_sem_*", "freeaddrinfo", "inet_pton"),
    },
};

const char *const signal_senders[] = {"abort", "raise", "gsignal", "kill", "pthread_kill", NULL};

const char *const handler_callers[] = {
    "std::terminate", "__cxxabiv1::__terminate", "std::__terminate", "operator new*",
    "google::LogMessage::Fail", "g_logv", "g_log_structured_array", "QMessageLogger::fatal",
    "qt_message_output(*", "__sanitizer::Die", "std::panicking::*panic_with_hook", NULL};

const char *const event_loops[] = {
    "g_main_loop_run", "g_main_context_iteration", "g_application_run", "QEventLoop::exec",
    "QCoreApplication::exec", "boost::asio::detail::scheduler::run", NULL};

/* Redis and Valkey, then PostgreSQL. */
const char *const fatal_reporters[] = {
    "_serverAssert", "_serverAssertWithInfo", "_serverPanic", "errfinish", NULL};
/* clang-format on */
