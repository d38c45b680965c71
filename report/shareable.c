#include "report/shareable.h"

#include "report/frame.h"
#include "report/report.h"
#include "report/signature.h"

#include <string.h>

/* Each level allows all that the one before it does. */
enum share_level {
    SHARE_PRIVILEGED,     /* nothing that was read from the process's registers or data */
    SHARE_ORDINARY,       /* registers, the fault's address and the last words too */
    SHARE_WITH_ARGUMENTS, /* the command line too */
};

/* A list of these ends with an empty one. An array's elements follow the array's own rule. */
struct field {
    const char *name;            /* "*" is any */
    enum share_level level;      /* the lowest at which it leaves */
    const struct field *members; /* without these, only texts, numbers and flags leave */
    const char *stand_in;        /* takes the place of a withheld field that the schema requires */
    bool (*is_harmless_in)(json_object *parent); /* lets it leave at any level */
    bool may_hold_title;                         /* it may contain the process's name */
    bool is_values; /* it leaves only on request, and if there is room */
};

/* A pc outside the code is a wild call's fault address, or data that overran a return address. */
static bool is_in_code(json_object *stored)
{
    struct frame frame = frame_read(stored);
    return frame_is_in_code(&frame);
}

#define ALWAYS SHARE_PRIVILEGED
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})

static const struct field process_fields[] = {
    {"arch", ALWAYS},
    {"big_endian", ALWAYS},
    {"pid", ALWAYS},
    {"host_pid", ALWAYS},
    {"uid", ALWAYS},
    {"privileged", ALWAYS},
    {"name", ALWAYS, .may_hold_title = true},
    {"executable", ALWAYS},
    {"command_line", SHARE_WITH_ARGUMENTS},
    {0},
};

static const struct field variable_fields[] = {
    {"name", SHARE_ORDINARY},      {"type", SHARE_ORDINARY},
    {"argument", SHARE_ORDINARY},  {"base", SHARE_ORDINARY},
    {"internal", SHARE_ORDINARY},  {"value", SHARE_ORDINARY},
    {"missing", SHARE_ORDINARY},   {"symbol", SHARE_ORDINARY},
    {"text", SHARE_ORDINARY},      {"target_missing", SHARE_ORDINARY},
    {"length", SHARE_ORDINARY},    {"members", SHARE_ORDINARY, variable_fields},
    {"truncated", SHARE_ORDINARY}, {0},
};

static const struct field frame_fields[] = {
    {"pc", SHARE_ORDINARY, .stand_in = "0x0", .is_harmless_in = is_in_code},
    {"offset", SHARE_ORDINARY, .is_harmless_in = is_in_code},
    {"module", ALWAYS},
    {"function", ALWAYS},
    {"same_code_as", ALWAYS},
    {"file", ALWAYS},
    {"line", ALWAYS},
    {"trust", ALWAYS},
    {"inlined", ALWAYS},
    {"tail_call", ALWAYS},
    {"runtime", ALWAYS},
    {"internal", ALWAYS},
    {"inferred", ALWAYS},
    {"order_inferred", ALWAYS},
    {"jump", ALWAYS},
    {"signal_trampoline", ALWAYS},
    {"planted", ALWAYS},
    {"not_code", ALWAYS},
    {"after_guess", ALWAYS},
    {"dying", ALWAYS},
    {"skipped", ALWAYS},
    {"folded", ALWAYS},
    {"cycle", ALWAYS},
    {"variables", SHARE_ORDINARY, variable_fields, .is_values = true},
    {0},
};

static const struct field fault_fields[] = {
    {"access", ALWAYS},
    {"size", ALWAYS},
    {"address", SHARE_ORDINARY},
    {"address_kind", SHARE_ORDINARY},
    {"instruction", ALWAYS},
    {"operand", ALWAYS},
    {"register", ALWAYS},
    {"target", ALWAYS},
    {"without_memory", ALWAYS},
    {"trail", ALWAYS,
     FIELDS({"function", ALWAYS}, {"expression", ALWAYS}, {"file", ALWAYS}, {"line", ALWAYS},
            {"earlier", ALWAYS})},
    {0},
};

static const struct field crash_fields[] = {
    {"signal", ALWAYS},
    {"code", ALWAYS},
    {"address", SHARE_ORDINARY},
    {"sender", ALWAYS, FIELDS({"pid", ALWAYS}, {"uid", ALWAYS})},
    {"cause", ALWAYS},
    {"summary", SHARE_ORDINARY, .stand_in = "A privileged process crashed."},
    {"fault", ALWAYS, fault_fields},
    {"message", SHARE_ORDINARY},
    {"detail", SHARE_ORDINARY},
    {"location", SHARE_ORDINARY},
    {"error_origin", ALWAYS, FIELDS({"function", ALWAYS}, {"file", ALWAYS}, {"line", ALWAYS})},
    {"throw_site_gone", ALWAYS},
    {"first_fault", ALWAYS,
     FIELDS({"signal", ALWAYS}, {"code", ALWAYS}, {"address", SHARE_ORDINARY})},
    {"handler_depth", ALWAYS},
    {"ending_thread", ALWAYS},
    {"deadlock", ALWAYS,
     FIELDS({"tid", ALWAYS}, {"mutex", ALWAYS}, {"variable", ALWAYS}, {"owner", ALWAYS})},
    {"stacks", ALWAYS,
     FIELDS({"role", ALWAYS}, {"label", ALWAYS}, {"frames", ALWAYS, frame_fields})},
    {0},
};

static const struct field thread_fields[] = {
    {"tid", ALWAYS},
    {"name", ALWAYS, .may_hold_title = true},
    {"crashed", ALWAYS},
    {"stuck", ALWAYS},
    {"holds_gil", ALWAYS},
    {"registers", SHARE_ORDINARY, FIELDS({"*", SHARE_ORDINARY})},
    {"end", ALWAYS},
    {"frames", ALWAYS, frame_fields},
    {0},
};

static const struct field module_fields[] = {
    {"path", ALWAYS},
    {"build_id", ALWAYS},
    {"start", ALWAYS},
    {"end", ALWAYS},
    {"status", ALWAYS},
    {"matched_by", ALWAYS},
    {"deleted", ALWAYS},
    {"package", ALWAYS, FIELDS({"*", ALWAYS})},
    {0},
};

static const struct field host_fields[] = {
    {"name", ALWAYS},
    {"boot_id", ALWAYS},
    {"kernel", ALWAYS},
    {"os", ALWAYS, FIELDS({"id", ALWAYS}, {"version", ALWAYS}, {"name", ALWAYS})},
    {0},
};

static const struct field report_fields[] = {
    {"schema", ALWAYS},
    {"id", ALWAYS},
    {"process", ALWAYS, process_fields},
    {"crash", ALWAYS, crash_fields},
    {"signature", ALWAYS,
     FIELDS({"version", ALWAYS}, {"hash", ALWAYS}, {"title", ALWAYS},
            {"only_runtime_frames", ALWAYS}, {"frames", ALWAYS}, {"previous_hash", ALWAYS},
            {"detail_hash", ALWAYS})},
    {"source", ALWAYS, .may_hold_title = true},
    {"time", ALWAYS},
    {"time_source", ALWAYS},
    {"repeats", ALWAYS},
    {"test", SHARE_ORDINARY},
    {"expected", ALWAYS},
    {"host", ALWAYS, host_fields},
    {"labels", ALWAYS, FIELDS({"*", ALWAYS})},
    {"unit", ALWAYS},
    {"user_unit", ALWAYS},
    {"container", ALWAYS,
     FIELDS({"runtime", ALWAYS}, {"id", ALWAYS}, {"name", ALWAYS}, {"image", ALWAYS},
            {"pod", ALWAYS}, {"namespace", ALWAYS}, {"host_name", ALWAYS})},
    {"threads", ALWAYS, thread_fields},
    {"goroutines", ALWAYS,
     FIELDS({"id", ALWAYS}, {"state", ALWAYS}, {"count", ALWAYS}, {"stuck", ALWAYS},
            {"end", ALWAYS}, {"frames", ALWAYS, frame_fields})},
    {"modules", ALWAYS, module_fields},
    {"warnings", ALWAYS,
     FIELDS({"code", ALWAYS}, {"message", ALWAYS}, {"module", ALWAYS}, {"build_id", ALWAYS})},
    {0},
};

struct filter {
    enum share_level level;
    const char *title; /* the process's name, if that may hold arguments which must not leave */
    bool with_values;
    size_t values_room;
    bool lacks_values_room, lacks_memory;
};

static size_t variables_size(json_object *variables)
{
    enum { OTHER_FIELDS_SIZE = 64 };
    size_t size = 0;

    JSON_FOR_EACH (variable, variables)
        size += OTHER_FIELDS_SIZE + strlen(json_get_text_or(variable, "type", "")) +
                strlen(json_get_text_or(variable, "text", "")) +
                variables_size(json_get(variable, "members"));
    return size;
}

/* The most useful frames get the room, since they come first: the crashed thread's, from the
 * innermost. */
static bool admit_values(struct filter *filter, json_object *variables)
{
    if (!filter->with_values || filter->lacks_values_room)
        return false;
    size_t size = variables_size(variables);
    filter->lacks_values_room = size > filter->values_room;
    filter->values_room -= size;
    return !filter->lacks_values_room;
}

/* A program can set its name from its arguments, as Perl's $0 and Node's process.title do. */
static const char *title_of(json_object *process)
{
    const char *name = json_get_text_or(process, "name", ""),
               *file = basename(json_get_text_or(process, "executable", ""));

    return strchr(name, ' ') && strncmp(file, name, strlen(name)) != 0 ? name : NULL;
}

/* Keeps only the first word of the title that is in the text. */
static json_object *without_arguments(const char *text, const char *title)
{
    const char *found = strstr(text, title);
    AUTO_FREE char *rest = NULL;

    if (!found)
        return json_text(text);
    return asprintf(&rest, "%.*s%s", (int)(strchr(found, ' ') - text), text,
                    found + strlen(title)) < 0
               ? NULL
               : json_text(rest);
}

static const struct field *find_field(const struct field *fields, const char *name)
{
    for (; fields->name; fields++)
        if (*fields->name == '*' || strcmp(fields->name, name) == 0)
            return fields;
    return NULL;
}

static json_object *filter_value(struct filter *filter, json_object *value,
                                 const struct field *members);

static json_object *filter_member(struct filter *filter, json_object *object, const char *name,
                                  const struct field *fields)
{
    const struct field *field = find_field(fields, name);

    if (!field || (field->is_values && !admit_values(filter, json_get(object, name))))
        return NULL;
    if (field->may_hold_title && filter->title)
        return without_arguments(json_get_text_or(object, name, ""), filter->title);
    if (field->level <= filter->level || (field->is_harmless_in && field->is_harmless_in(object)))
        return filter_value(filter, json_get(object, name), field->members);
    return field->stand_in ? json_text(field->stand_in) : NULL;
}

static json_object *filter_object(struct filter *filter, json_object *object,
                                  const struct field *fields, bool *is_changed)
{
    json_object *copy = json_object_new_object();

    filter->lacks_memory |= !copy;
    json_object_object_foreach (object, name, value) {
        json_object *kept = copy ? filter_member(filter, object, name, fields) : NULL;
        *is_changed |= !kept || kept != value;
        if (kept && json_object_object_add(copy, name, kept) != 0) {
            json_object_put(kept);
            filter->lacks_memory = true;
        }
    }
    return copy;
}

static json_object *filter_array(struct filter *filter, json_object *array,
                                 const struct field *members, bool *is_changed)
{
    json_object *copy = json_object_new_array();

    filter->lacks_memory |= !copy;
    JSON_FOR_EACH (element, array) {
        json_object *kept = filter_value(filter, element, members);
        *is_changed |= kept != element;
        filter->lacks_memory |= kept && !json_append(copy, kept);
    }
    return copy;
}

/* NULL if none of it may leave. What leaves whole is shared, not copied: thousands of threads have
 * the same few frames. */
static json_object *filter_value(struct filter *filter, json_object *value,
                                 const struct field *members)
{
    bool is_object = json_object_is_type(value, json_type_object), is_changed = false;
    AUTO_JSON json_object *copy = NULL;

    if (json_object_is_type(value, json_type_array))
        copy = filter_array(filter, value, members, &is_changed);
    else if (is_object != (members != NULL))
        return NULL;
    else if (is_object)
        copy = filter_object(filter, value, members, &is_changed);
    return json_object_get(is_changed ? copy : value);
}

/* The list of warnings may be the report's own, so it is replaced. */
static bool set_warning(json_object *copy, const char *code, const char *message)
{
    AUTO_JSON json_object *shared = json_object_get(json_get(copy, "warnings"));
    json_object *own = json_set(copy, "warnings", json_object_new_array());

    JSON_FOR_EACH (warning, shared)
        if (strcmp(json_get_text_or(warning, "code", ""), code) != 0)
            json_append(own, json_object_get(warning));
    if (own)
        report_add_warning(copy, code, message);
    return own;
}

/* So that two assertions in one function stay apart when the copy gains names. Its signature may be
 * the report's own, so it is replaced. */
static bool keep_detail_hash(json_object *copy, json_object *report)
{
    json_object *shared = json_get(copy, "signature"), *own = NULL;

    if (!shared || !json_get(json_get(report, "crash"), "detail"))
        return true;
    if (json_object_deep_copy(shared, &own, NULL) != 0)
        return false;
    signature_keep_detail(own, report);
    return json_set(copy, "signature", own);
}

json_object *report_shareable(json_object *report, struct share_options options)
{
    json_object *process = json_get(report, "process");
    bool is_privileged = json_get_flag(process, "privileged");
    enum share_level level = is_privileged            ? SHARE_PRIVILEGED
                             : options.with_arguments ? SHARE_WITH_ARGUMENTS
                                                      : SHARE_ORDINARY;
    struct filter filter = {level, level < SHARE_WITH_ARGUMENTS ? title_of(process) : NULL,
                            options.with_values && !is_privileged,
                            options.values_size ?: MAX_SHARED_VALUES_SIZE};
    AUTO_JSON json_object *copy = filter_object(&filter, report, report_fields, &(bool){false});

    if (filter.lacks_memory || (is_privileged && !keep_detail_hash(copy, report)) ||
        (is_privileged &&
         !set_warning(copy, "redacted",
                      "the process was privileged, so its registers, its message and any pc "
                      "outside its code are only in the report on its host")) ||
        (filter.lacks_values_room &&
         !set_warning(copy, "values-limit",
                      "there are too many values to share, so later frames show none")))
        return NULL;
    return json_object_get(copy);
}
