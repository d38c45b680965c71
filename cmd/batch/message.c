/* A message is its head, then its texts with a zero after each, then its body. */
#include "cmd/batch/message.h"

#include "report/json_read.h"

#include <string.h>

static struct iovec text_part(const char *text)
{
    return (struct iovec){(char *)(text ?: ""), text ? strlen(text) + 1 : 1};
}

bool message_send(struct pool_slot *slot, const struct message *message)
{
    struct iovec parts[] = {{(void *)&message->head, sizeof message->head},
                            text_part(message->path),
                            text_part(message->hash),
                            text_part(message->id),
                            text_part(message->doubt),
                            {(char *)message->body, message->body_size}};

    return pool_send(slot, parts, LENGTH(parts));
}

struct message message_read(const char *bytes, size_t size)
{
    struct message message = {.path = bytes + sizeof message.head, .size = size};

    memcpy(&message.head, bytes, sizeof message.head);
    message.hash = strchr(message.path, '\0') + 1;
    message.id = strchr(message.hash, '\0') + 1;
    message.doubt = strchr(message.id, '\0') + 1;
    message.body = strchr(message.doubt, '\0') + 1;
    message.body_size = size - (size_t)(message.body - bytes);
    return message;
}

char *message_copy(const struct message *message, struct message *copy)
{
    char *bytes = malloc(message->size);

    if (bytes)
        *copy = message_read(memcpy(bytes, message->path - sizeof message->head, message->size),
                             message->size);
    return bytes;
}

json_object *message_parse_body(const struct message *message)
{
    struct inquest_error ignored;

    return json_parse(message->body, message->body_size, &ignored);
}

static bool has_more_to_tally(const char *report)
{
    return strstr(report, "\"test\":") || strstr(report, "\"expected\":") ||
           strstr(report, "\"previous_hash\":");
}

void message_tally(const struct message *message, json_object *report, struct tally *tally)
{
    struct tally_crash crash = {(char *)message->path, (char *)message->id, message->head.repeats,
                                report ? crash_time_of(report) : message->head.time};
    /* Most reports are only counted, and need not be parsed again. */
    AUTO_JSON json_object *parsed = !report && (tally_wants_example(tally, message->hash, &crash) ||
                                                has_more_to_tally(message->body))
                                        ? message_parse_body(message)
                                        : NULL;

    tally_add(tally, message->hash, &crash, report ?: parsed);
    if (*message->doubt)
        tally_add_failure(tally, message->path, message->doubt);
}
