#include "cmd/collector/version_order.h"

#include "lib/base/array.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_digit(char letter)
{
    return isdigit((unsigned char)letter);
}

/* 20270105, perhaps with a time of day. */
static bool is_date(const char *digits, size_t length)
{
    return (length == 8 || length == 12 || length == 14) && strncmp(digits, "20", 2) == 0 &&
           strncmp(digits + 4, "01", 2) >= 0 && strncmp(digits + 4, "12", 2) <= 0 &&
           strncmp(digits + 6, "01", 2) >= 0 && strncmp(digits + 6, "31", 2) <= 0;
}

/* Is the word a build-id or a commit's hash? `git describe` puts a g before one. */
static bool is_hash(const char *word)
{
    enum { SHORTEST_HASH = 5, SHORTEST_HASH_OF_DIGITS = 7 };

    word += *word == 'g';
    size_t length = strspn(word, DIGITS LETTERS);
    if (strspn(word, DIGITS) == length)
        return length >= SHORTEST_HASH_OF_DIGITS && !is_date(word, length);
    return length >= SHORTEST_HASH && strspn(word, DIGITS "abcdefABCDEF") == length;
}

/* Skips a name such as "shop-", and a v. False unless a version's number follows. */
static bool skip_name(const char **version, size_t *name_length)
{
    const char *name = *version, *number = name + strcspn(name, DIGITS);
    char after = number[strspn(number, DIGITS)];
    size_t length = (size_t)(number - name);

    length -= length && tolower((unsigned char)number[-1]) == 'v';
    *name_length = length;
    *version = number;
    return *number && !isalpha((unsigned char)after) &&
           !(length && isalpha((unsigned char)name[length - 1]));
}

/* Moves past the digits of both, of any length. No digits count as 0. */
static enum version_order compare_digits(const char **a, const char **b)
{
    const char *left = *a + strspn(*a, "0"), *right = *b + strspn(*b, "0");
    size_t left_length = strspn(left, DIGITS), right_length = strspn(right, DIGITS);
    int order = strncmp(left, right, left_length);

    *a = left + left_length;
    *b = right + right_length;
    return left_length != right_length ? COMPARE(left_length, right_length) : COMPARE(order, 0);
}

/* Moves past a package's epoch, the 1 of 1:2.0, and returns it; or "" if there is none. */
static const char *take_epoch(const char **version)
{
    const char *start = *version, *end = start + strspn(start, DIGITS);

    if (*end != ':' || !is_digit(end[1]))
        return "";
    *version = end + 1;
    return start;
}

/* Moves past numbers with dots between them, for as long as they are equal. 1.5 is 1.5.0. */
static enum version_order compare_numbers(const char **a, const char **b)
{
    const char *epoch = take_epoch(a), *other_epoch = take_epoch(b);
    enum version_order order = compare_digits(&epoch, &other_epoch);

    while (order == VERSION_SAME && (is_digit(**a) || is_digit(**b))) {
        if (is_hash(*a) || is_hash(*b))
            return VERSION_UNORDERED;
        order = compare_digits(a, b);
        *a += **a == '.' && is_digit((*a)[1]);
        *b += **b == '.' && is_digit((*b)[1]);
    }
    return order;
}

/* Previews such as 2.0-rc1 and 2.0~git5 come before 2.0. Any other suffix has the last stage. */
static size_t stage_of(const char *suffix)
{
    static const char *const previews[] = {"dev", "snapshot", "alpha", "beta", "pre", "rc"};
    const char *word = suffix + strspn(suffix, "-._~");
    size_t length = strspn(word, LETTERS);

    for (size_t i = 0; i < LENGTH(previews); i++)
        if (length == strlen(previews[i]) && strncasecmp(word, previews[i], length) == 0)
            return i + 1;
    return *suffix == '~' ? 0 : LENGTH(previews) + 1;
}

/* As the -1 of 2.0-1, or the +deb12u1 of 2.0-1+deb12u1. A word, as in 2.0-edge, may mean either an
 * earlier or a later build. */
static bool is_revision(const char *suffix)
{
    return (*suffix == '+' || (strchr("-._", *suffix) && is_digit(suffix[1]))) &&
           !is_hash(suffix + 1);
}

/* Moves past the next number, word or sign of both. */
static enum version_order compare_pieces(const char **a, const char **b)
{
    const char *left = *a, *right = *b;
    size_t length = strspn(left, LETTERS), other_length = strspn(right, LETTERS);

    if (is_hash(left) || is_hash(right))
        return VERSION_UNORDERED;
    if (is_digit(*left) && is_digit(*right))
        return compare_digits(a, b);
    *a += length ?: 1;
    *b += other_length ?: 1;
    if (length == 1 && other_length == 1) /* as in 1.1.1k */
        return COMPARE(*left, *right);
    return length == other_length && strncmp(left, right, length ?: 1) == 0 ? VERSION_SAME
                                                                            : VERSION_UNORDERED;
}

static enum version_order compare_suffixes(const char *a, const char *b)
{
    enum version_order order = VERSION_SAME;

    while (order == VERSION_SAME && strcmp(a, b) != 0) {
        if (stage_of(a) != stage_of(b))
            return COMPARE(stage_of(a), stage_of(b));
        if (!*a || !*b)
            return !is_revision(*a ? a : b) ? VERSION_UNORDERED
                   : *a                     ? VERSION_NEWER
                                            : VERSION_OLDER;
        order = compare_pieces(&a, &b);
    }
    return order;
}

enum version_order version_compare(const char *version, const char *other)
{
    const char *a = version, *b = other;
    size_t name_length, other_name_length;

    if (strcmp(version, other) == 0)
        return VERSION_SAME;
    if (!skip_name(&a, &name_length) || !skip_name(&b, &other_name_length) ||
        name_length != other_name_length || strncmp(version, other, name_length) != 0)
        return VERSION_UNORDERED;
    enum version_order order = compare_numbers(&a, &b);
    return order == VERSION_SAME ? compare_suffixes(a, b) : order;
}
