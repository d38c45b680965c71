#include "report/name_suffix.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_WORD = 64 };

enum word_kind {
    NO_SUFFIX,
    NUMBERED, /* a suffix only with a number after it */
    ALONE,
    /* Names the processors that a clone is for. Some are common words, so they count only right
     * after a C function's name. */
    TARGET,
};

static const struct {
    enum word_kind kind;
    const char *patterns;
} words[] = {
    {NUMBERED, "@(isra|part|constprop|lto_priv|llvm|__uniq|__part|specialized|clone|simdclone|"
               "_omp_fn|_omp_cpyfn|_loopfn|memprof|content)"},
    {ALONE, "@(+([0-9])|cold|localalias|cfi|cfi_jt|__eh|eh|omp_outlined?(_debug__)|omp_par|)"},
    {TARGET, "@(default|resolver|ifunc|arch_*|cpu_*|_M*|avx?([0-9_]*)|?(s)sse?([0-9_]*)|fma?(4)|"
             "bmi?(2)|popcnt|pclmul|aes|mmx|xop)"},
};

static enum word_kind kind_of(const char *word, size_t length)
{
    char copy[LONGEST_WORD];

    if (length >= sizeof copy)
        return NO_SUFFIX;
    *(char *)mempcpy(copy, word, length) = '\0';
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (fnmatch(words[i].patterns, copy, FNM_EXTMATCH) == 0)
            return words[i].kind;
    return NO_SUFFIX;
}

/* In these languages dots part the name itself, so "main.cold" is a function of its own. */
static bool has_dotted_names(const char *file)
{
    return file && fnmatch("*.@(go|zig|d)", file, FNM_EXTMATCH) == 0;
}

size_t name_length_without_suffix(const char *name, const char *file)
{
    size_t length = strcspn(name, "@");
    bool is_numbered = false, is_dotted = has_dotted_names(file);

    /* An @ elsewhere is no symbol's version: Zig has it in names of types. */
    if (length && name[length] && strpbrk(name + length, "()<> "))
        length = strlen(name);
    for (const char *dot; (dot = memrchr(name, '.', length)) && dot > name;) {
        size_t start = (size_t)(dot - name);
        enum word_kind kind = kind_of(dot + 1, length - start - 1);
        bool is_number = isdigit((unsigned char)dot[1]);
        if (kind == NO_SUFFIX || (kind == NUMBERED && !is_numbered) ||
            (is_dotted && !is_number && !is_numbered) ||
            (kind == TARGET && memchr(name, '.', start)))
            break;
        is_numbered = is_number;
        length = start;
    }
    return length;
}
