#include "cmd/collector/pages/links.h"

#include "report/render/markup.h"

#include <ctype.h>
#include <string.h>

static void add_filter(struct filter_list *list, struct filter filter, bool with_unset)
{
    if (filter.value || with_unset)
        list->items[list->count++] = filter;
}

struct filter_list filters_of(const struct list_query *query, bool with_unset)
{
    struct filter_list list = {0};
    const char *const *label = query->labels;

    add_filter(&list, (struct filter){"program", "Program", query->program}, with_unset);
    add_filter(&list, (struct filter){"host", "Host", query->host}, with_unset);
    add_filter(&list, (struct filter){"version", "Version", query->version}, with_unset);
    add_filter(&list, (struct filter){"new_in", "New in version", query->new_in}, with_unset);
    /* The last is unset, so that a form has room for one more. */
    do
        add_filter(&list, (struct filter){"label", "Label", *label}, with_unset);
    while (*label++);
    add_filter(&list, (struct filter){"since", "Since", query->since}, with_unset);
    add_filter(&list, (struct filter){"until", "Until", query->until}, with_unset);
    return list;
}

struct list_query query_of_crashes(const struct list_query *query)
{
    struct list_query kept = *query;

    kept.search = kept.state = kept.new_in = NULL;
    kept.order = ORDER_COUNT;
    kept.limit = kept.offset = 0;
    return kept;
}

struct list_query query_without_filters(const struct list_query *query)
{
    return (struct list_query){
        .search = query->search, .order = query->order, .state = query->state};
}

void link_write_encoded(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fprintf(out, isalnum(*at) || strchr("-._,", *at) ? "%c" : "%%%02X", *at);
}

struct parameter_writer {
    FILE *out;
    bool is_form;
    const char *left_out; /* the very value, since labels share a name */
    size_t count;
};

static void write_parameter(struct parameter_writer *writer, const char *name, const char *value)
{
    if (!value || !*value || value == writer->left_out)
        return;
    if (writer->is_form) {
        markup(writer->out, "<input type=\"hidden\" name=\"%s\" value=\"%s\">", name, value);
        return;
    }
    markup(writer->out, "%s%s=", writer->count++ ? "&" : "?", name);
    link_write_encoded(writer->out, value);
}

static void write_number(struct parameter_writer *writer, const char *name, int64_t number)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%ld", (long)number);
    write_parameter(writer, name, number ? digits : NULL);
}

static void write_parameters(struct parameter_writer *writer, const struct list_query *query)
{
    struct filter_list filters = filters_of(query, false);

    write_parameter(writer, "q", query->search);
    write_parameter(writer, "state", query->state);
    for (size_t i = 0; i < filters.count; i++)
        write_parameter(writer, filters.items[i].name, filters.items[i].value);
    write_parameter(writer, "sort", query->order ? list_order_names[query->order] : NULL);
    if (writer->is_form)
        return;
    write_number(writer, "limit", query->limit);
    write_number(writer, "offset", writer->left_out ? 0 : query->offset);
}

static void write_href(struct parameter_writer writer, const char *path,
                       const struct list_query *query)
{
    markup(writer.out, " href=\"%s", path);
    write_parameters(&writer, query);
    /* An empty address would keep the present parameters. */
    markup(writer.out, "%s\"", *path || writer.count ? "" : "?");
}

void link_write_href(FILE *out, const char *path, const struct list_query *query)
{
    write_href((struct parameter_writer){out}, path, query);
}

void link_write_href_without(FILE *out, const struct list_query *query, const struct filter *filter)
{
    write_href((struct parameter_writer){out, .left_out = filter->value}, "", query);
}

void link_write_hidden_fields(FILE *out, const struct list_query *query)
{
    write_parameters(&(struct parameter_writer){out, .is_form = true}, query);
}
