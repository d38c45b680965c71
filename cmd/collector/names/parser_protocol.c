#include "cmd/collector/names/parser_protocol.h"

#include "lib/base/array.h"

#include <errno.h>
#include <sys/uio.h>

struct header {
    uint64_t kind, sizes[2];
};

/* In as few calls as the socket allows, since each may cost a switch between the processes. */
bool parser_message_write(int socket, const struct parser_message *message)
{
    const struct buffer *parts = message->parts;
    struct header header = {message->kind, {parts[0].size, parts[1].size}};
    struct iovec pieces[] = {
        {&header, sizeof header}, {parts[0].data, parts[0].size}, {parts[1].data, parts[1].size}};

    for (size_t first = 0; first < LENGTH(pieces);) {
        ssize_t put =
            TEMP_FAILURE_RETRY(writev(socket, pieces + first, (int)(LENGTH(pieces) - first)));
        if (put <= 0)
            return false;
        size_t left = (size_t)put;
        for (; first < LENGTH(pieces) && left >= pieces[first].iov_len; first++)
            left -= pieces[first].iov_len;
        if (first < LENGTH(pieces))
            pieces[first] =
                (struct iovec){(char *)pieces[first].iov_base + left, pieces[first].iov_len - left};
    }
    return true;
}

static bool read_whole(int socket, void *buffer, size_t size)
{
    ssize_t got;

    for (size_t done = 0; done < size; done += (size_t)got)
        if ((got = TEMP_FAILURE_RETRY(read(socket, (char *)buffer + done, size - done))) <= 0)
            return false;
    return true;
}

bool parser_message_read(int socket, size_t limit, struct parser_message *message)
{
    struct header header;

    parser_message_deinit(message);
    if (!read_whole(socket, &header, sizeof header))
        return false;
    message->kind = (uint32_t)header.kind;
    for (size_t i = 0; i < LENGTH(message->parts); i++) {
        struct buffer *part = &message->parts[i];
        if (header.sizes[i] > limit || !(part->data = malloc(header.sizes[i] + 1)))
            return false;
        part->size = header.sizes[i];
        part->data[part->size] = '\0';
        if (!read_whole(socket, part->data, part->size))
            return false;
    }
    return true;
}

void parser_message_deinit(struct parser_message *message)
{
    for (size_t i = 0; i < LENGTH(message->parts); i++)
        buffer_deinit(&message->parts[i]);
}
