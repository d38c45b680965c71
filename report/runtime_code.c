#include "report/runtime_code.h"

#include "lib/base/libc_names.h"

#include <fnmatch.h>
#include <string.h>

static bool matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns;
}

bool frame_is_runtime(const struct frame *frame)
{
    static const char *const modules[] = {
        "ld-*.so*",    "ld64.so*",      "ld.so*",      "libm.so*",   "libm-[0-9]*", "libdl[.-]*",
        "librt[.-]*",  "libgcc_s.*",    "libstdc++.*", "libc++.*",   "libc++abi.*", "libunwind.*",
        "lib*san.so*", "libclang_rt.*", "libstd-*.so", "\\[vdso\\]", NULL};
    /* Headers' inline functions, fortified wrappers among them, and Rust's own sources. */
    static const char *const files[] = {"/usr/include/*", "/usr/lib/gcc/*", "/usr/lib/llvm*",
                                        "/rustc/*",       "/rust/deps/*",   NULL};
    /* For a static program, where the module does not tell. */
    static const char *const functions[] = {"__*",
                                            "_start",
                                            "_IO_*",
                                            "_Unwind_*",
                                            "_dl_*",
                                            "_int_*",
                                            "std::*",
                                            "core::*",
                                            "alloc::*",
                                            "<std::*",
                                            "<core::*",
                                            "<alloc::*",
                                            "rust_panic*",
                                            "rust_begin_unwind",
                                            "runtime.*",
                                            "operator new*",
                                            "operator delete*",
                                            "abort",
                                            "raise",
                                            "gsignal",
                                            "kill",
                                            "pthread_kill",
                                            "pthread_mutex_*",
                                            "start_thread",
                                            "clone",
                                            "clone3",
                                            "malloc",
                                            "malloc_printerr",
                                            "malloc_consolidate",
                                            "calloc",
                                            "realloc",
                                            "free",
                                            "cfree",
                                            "munmap_chunk",
                                            "unlink_chunk*",
                                            "sysmalloc",
                                            "memcpy",
                                            "memmove",
                                            "memset",
                                            "memcmp",
                                            "memchr",
                                            "strlen",
                                            "strcpy",
                                            "strncpy",
                                            "strcat",
                                            "strcmp",
                                            "strncmp",
                                            "strchr",
                                            "strdup",
                                            "qsort",
                                            "qsort_r",
                                            "msort_with_tmp*",
                                            "printf",
                                            "[fs]printf",
                                            "snprintf",
                                            "v*printf",
                                            "puts",
                                            "fputs",
                                            "fwrite",
                                            "fclose",
                                            NULL};

    return frame->signal_trampoline || path_is_libc(frame->module ?: "") ||
           matches_any(basename(frame->module ?: ""), modules) ||
           matches_any(frame->file ?: "", files) || matches_any(frame->function ?: "", functions);
}
