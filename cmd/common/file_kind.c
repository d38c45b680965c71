#include "cmd/common/file_kind.h"

#include "cmd/common/peek.h"
#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "lib/process/address_space.h"
#include "lib/process/elf_header.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

enum { HEAD_SIZE = 1 << 20, MATCHED_SIZE = 4096 };

bool is_program_header(const uint8_t *head, size_t size)
{
    struct elf_header header;

    return elf_header_parse(head, size, &header) &&
           (header.type == ET_EXEC || header.type == ET_DYN);
}

static bool is_slim_core(const uint8_t *head, size_t size)
{
    struct elf_header header;

    if (!elf_header_parse(head, size, &header) || header.type != ET_CORE ||
        header.segments_offset > size)
        return false;
    struct bytes table =
        bytes_over(head + header.segments_offset, size - header.segments_offset, header.format);
    for (size_t i = 0; i < header.segment_count; i++)
        if (elf_segment_parse(&table).flags & PF_CONTINUES)
            return true;
    return false;
}

/* Goes by keys, which survive reformatting. A summary holds reports too, but after "groups". */
static enum file_kind kind_of_json(const char *text)
{
    const char *groups = strstr(text, "\"groups\":"), *crash = strstr(text, "\"crash\":");

    if (strstr(text, "\"results\":[{\"query\":"))
        return KIND_LOOKUP;
    if (strstr(text, "\"baseline\":") && strstr(text, "\"bugs\":"))
        return KIND_BASELINE;
    if (groups && (!crash || groups < crash))
        return strstr(text, "\"shards\":") ? KIND_SHARD_SUMMARY : KIND_SUMMARY;
    if (!crash)
        return KIND_TEXT;
    return *text == '[' || strstr(text, "\n{") ? KIND_REPORTS : KIND_REPORT;
}

/* A text report has its table of facts after the first empty line, however long the verdict is. */
static bool is_report_text(const char *text)
{
    const char *table = strstr(text, "\n\n");

    return table && fnmatch("\n\n  [SP]*   *\n  Signature  *", table, 0) == 0;
}

static enum file_kind kind_of_text(char *text)
{
    static const struct {
        const char *pattern;
        enum file_kind kind;
    } starts[] = {
        {"0x[0-9a-f]*  *+0x[0-9a-f]*", KIND_LOOKUP},
        {"CRASHES  *", KIND_SUMMARY_TEXT},
        {"NOT LOOKED AT\n*", KIND_SUMMARY_TEXT},
        {" failed  *", KIND_SUMMARY_TEXT},
        {"No crashes*", KIND_SUMMARY_TEXT},
        {"No cores*", KIND_SUMMARY_TEXT},
        {"EXPECTED\n *", KIND_SUMMARY_TEXT},
        {"## No unexpected crashes*", KIND_SUMMARY_TEXT},
        {"## No crashes*", KIND_SUMMARY_TEXT},
        {"## No cores*", KIND_SUMMARY_TEXT},
        {"## Incomplete: no crash*", KIND_SUMMARY_TEXT},
        {"## [1-9]* crash* in [1-9]* group*", KIND_SUMMARY_TEXT},
        {"<?xml*<testsuite name=\"inquest\"*", KIND_SUMMARY_TEXT},
        {"<!DOCTYPE html>* - inquest</title>*", KIND_SUMMARY_TEXT},
    };
    const char *start = text + strspn(text, "\xef\xbb\xbf \t\r\n");
    /* An HTML or Markdown summary can hold a text report, so the patterns take precedence. */
    bool has_report = is_report_text(text);

    if (!has_report && (*start == '{' || *start == '['))
        return kind_of_json(start);
    text[MATCHED_SIZE] = '\0';
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (fnmatch(starts[i].pattern, text, 0) == 0)
            return starts[i].kind;
    return has_report ? KIND_REPORT_TEXT : KIND_TEXT;
}

enum file_kind file_kind_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return KIND_NOTHING;
    AUTO_FREE uint8_t *head = calloc(HEAD_SIZE + 1, 1);
    size_t size = head ? peek_file(path, head, HEAD_SIZE) : 0;
    if (!size)
        return KIND_UNREADABLE;
    if (!memchr(head, 0, size))
        return kind_of_text((char *)head);
    return is_slim_core(head, size) ? KIND_SLIM_CORE : KIND_BINARY;
}

const char *file_kind_name(enum file_kind kind)
{
    static const char *const names[] = {
        [KIND_NOTHING] = "empty",
        [KIND_TEXT] = "no output of inquest",
        [KIND_REPORT_TEXT] = "another kind of output",
        [KIND_LOOKUP] = "another kind of output",
        [KIND_SUMMARY_TEXT] = "another kind of output",
        [KIND_SUMMARY] = "a JSON summary, such as a baseline",
        [KIND_SHARD_SUMMARY] = "a shard's summary",
        [KIND_BASELINE] = "a baseline",
        [KIND_REPORT] = "a stored report",
        [KIND_REPORTS] = "a file of stored reports",
        [KIND_SLIM_CORE] = "a slim core",
        [KIND_BINARY] = "not text",
        [KIND_UNREADABLE] = "not readable",
    };
    return names[kind];
}
