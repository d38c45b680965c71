#include "cmd/collector/query/keywords.h"

#include "cmd/collector/query/search_words.h"
#include "lib/base/array.h"
#include "report/clip.h"
#include "report/frame.h"
#include "report/function_name.h"
#include "report/report.h"
#include "report/stacks.h"

#include <string.h>

/* Whoever may submit reports must not be able to make this take long. */
enum { LONGEST_ITEM = 512, MOST_ITEMS = 20000 };

struct item_list {
    char *text;
    size_t room, used, tried;
};

#define ITEM_LIST(array) ((struct item_list){(array), sizeof(array)})

static void add_part(struct item_list *list, const char *item, size_t length)
{
    if (!length || list->used + length + 2 > list->room || list->tried++ >= MOST_ITEMS ||
        memmem(list->text, list->used, item, length))
        return;
    memcpy(mempcpy(list->text + list->used, item, length), "\n", 2);
    list->used += length + 1;
}

static void add_item(struct item_list *list, const char *item)
{
    if (item)
        add_part(list, item, clipped_length(item, LONGEST_ITEM));
}

static void add_words(struct item_list *list, const char *name)
{
    while (name && *(name += strspn(name, WORD_SEPARATORS))) {
        size_t length = strcspn(name, WORD_SEPARATORS);
        add_part(list, name, clipped_length(name, length < LONGEST_ITEM ? length : LONGEST_ITEM));
        name += length;
    }
}

/* The types in C++ names could fill the list, so they are added after all frames' plain names. */
static void add_stack(struct item_list *list, json_object *thread)
{
    char plain[MAX_PLAIN_NAME];
    bool has_types = false;

    FOR_EACH_FRAME (frame, thread) {
        bool is_plain = !frame.function || !strpbrk(frame.function, WORD_SEPARATORS);
        if (list->tried >= MOST_ITEMS)
            return;
        if (!is_plain)
            plain_name(frame.function, plain);
        has_types |= !is_plain;
        add_item(list, is_plain ? frame.function : plain);
        add_item(list, frame.file ? basename(frame.file) : NULL);
        add_item(list, frame.module ? basename(frame.module) : NULL);
    }
    if (has_types)
        FOR_EACH_FRAME (frame, thread)
            add_words(list, frame.function);
}

static void add_members(struct item_list *list, json_object *object, const char *const *keys)
{
    for (; *keys; keys++)
        add_item(list, json_get_text(object, *keys));
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

void keywords_collect(struct keywords *keywords, json_object *report)
{
    struct item_list verdict = ITEM_LIST(keywords->verdict), context = ITEM_LIST(keywords->context),
                     stack = ITEM_LIST(keywords->stack);
    json_object *crash = json_get(report, "crash"), *others = json_get(crash, "stacks");

    add_members(&verdict, json_get(report, "signature"), KEYS("hash", "title"));
    add_members(&verdict, crash, KEYS("signal", "summary", "message", "detail"));
    add_members(&context, report, KEYS("unit", "user_unit", "test"));
    add_members(&context, json_get(report, "container"), KEYS("pod", "namespace", "name", "image"));
    add_stack(&stack, report_first_thread(report));
    JSON_FOR_EACH (other, others)
        add_stack(&stack, other);
}
