#include "report/json_value.h"

#include <printbuf.h>
#include <string.h>
#include <unistr.h>
#include <zstd.h>

json_object *json_text(const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    size_t left = strlen(text), size = 0;

    if (!u8_check(bytes, left))
        return json_object_new_string_len(text, (int)left);
    AUTO_FREE uint8_t *valid = malloc(3 * left + 1);
    for (ucs4_t character; valid && left;) {
        int used = u8_mbtouc(&character, bytes, left);
        size += (size_t)u8_uctomb(valid + size, character, 4);
        bytes += used;
        left -= (size_t)used;
    }
    return json_object_new_string_len((char *)valid, (int)size);
}

struct hex_address address_to_hex(struct optional_address address)
{
    struct hex_address out = {"0x"};
    int digits = (67 - __builtin_clzll(address.value | 1)) / 4;

    for (; digits; address.value /= 16)
        out.text[1 + digits--] = "0123456789abcdef"[address.value % 16];
    return address.is_known ? out : (struct hex_address){""};
}

json_object *json_address(uint64_t address)
{
    return json_object_new_string(address_to_hex((struct optional_address){address, true}).text);
}

static char packed_mark;

static int serialize_packed(json_object *value, struct printbuf *out, int level, int flags)
{
    (void)level, (void)flags;
    return printbuf_memappend(out, json_object_get_string(value),
                              json_object_get_string_len(value));
}

json_object *json_packed(const char *text, size_t length)
{
    json_object *value = json_object_new_string_len(text, (int)length);

    if (value)
        json_object_set_serializer(value, serialize_packed, &packed_mark, NULL);
    return value;
}

static char compressed_mark;

static char *decompress(json_object *value, size_t *size)
{
    const char *bytes = json_object_get_string(value);
    size_t length = (size_t)json_object_get_string_len(value);
    char *text = calloc((*size = ZSTD_getFrameContentSize(bytes, length)) + 1, 1);

    if (text && !ZSTD_isError(ZSTD_decompress(text, *size, bytes, length)))
        return text;
    free(text);
    return NULL;
}

static int serialize_compressed(json_object *value, struct printbuf *out, int level, int flags)
{
    size_t size;
    AUTO_FREE char *text = decompress(value, &size);

    (void)level, (void)flags;
    return text ? printbuf_memappend(out, text, (int)size) : -1;
}

json_object *json_compressed(json_object *value)
{
    /* json-c keeps a value's text with the value, so the text is made through a holder. */
    AUTO_JSON json_object *holder = json_object_new_array();
    size_t length = 0;

    if (!json_object_is_type(value, json_type_object) ||
        !json_append(holder, json_object_get(value)))
        return json_object_get(value);
    const char *text = json_serialize(holder, &length);
    size_t room = ZSTD_compressBound(length);
    AUTO_FREE char *bytes = length ? malloc(room) : NULL;
    size_t size = bytes ? ZSTD_compress(bytes, room, text + 1, length - 2, 1) : 0;
    json_object *compressed =
        size && !ZSTD_isError(size) ? json_object_new_string_len(bytes, (int)size) : NULL;
    if (!compressed)
        return json_object_get(value);
    json_object_set_serializer(compressed, serialize_compressed, &compressed_mark, NULL);
    return compressed;
}

json_object *json_expanded(json_object *value)
{
    size_t size;

    if (json_object_get_userdata(value) != &compressed_mark)
        return json_object_get(value);
    AUTO_FREE char *text = decompress(value, &size);
    return text ? json_tokener_parse(text) : NULL;
}

json_object *json_set(json_object *object, const char *key, json_object *value)
{
    if (value && object &&
        json_object_object_add_ex(object, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT) == 0)
        return value;
    json_object_put(value);
    return NULL;
}

void json_set_text(json_object *object, const char *key, const char *text)
{
    if (text)
        json_set(object, key, json_text(text));
}

void json_set_number(json_object *object, const char *key, int64_t number)
{
    json_set(object, key, json_object_new_int64(number));
}

void json_set_flag(json_object *object, const char *key, bool flag)
{
    if (flag)
        json_set(object, key, json_object_new_boolean(true));
}

json_object *json_append(json_object *array, json_object *value)
{
    if (value && array && json_object_array_add(array, value) == 0)
        return value;
    json_object_put(value);
    return NULL;
}

json_object *json_get(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);

    /* The object has the key already, so it does not keep this one. */
    if (json_object_get_userdata(value) == &compressed_mark)
        return json_set(object, key, json_expanded(value));
    return json_object_get_userdata(value) == &packed_mark
               ? json_set(object, key, json_tokener_parse(json_object_get_string(value)))
               : value;
}

const char *json_get_text_or(json_object *object, const char *key, const char *fallback)
{
    json_object *value = json_get(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : fallback;
}

const char *json_get_text(json_object *object, const char *key)
{
    return json_get_text_or(object, key, NULL);
}

int64_t json_get_number(json_object *object, const char *key)
{
    json_object *value = json_get(object, key);
    return json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : 0;
}

uint64_t json_get_address(json_object *object, const char *key)
{
    return strtoull(json_get_text_or(object, key, ""), NULL, 16);
}

bool json_get_flag(json_object *object, const char *key)
{
    json_object *value = json_get(object, key);
    return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

size_t json_count(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

const char *json_text_at(json_object *array, size_t index)
{
    json_object *value = index < json_count(array) ? json_object_array_get_idx(array, index) : NULL;

    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

const char *json_serialize(json_object *value, size_t *length)
{
    const char *text = json_object_to_json_string_length(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, length);
    return text ? text : "";
}

struct frozen_text {
    int length;
    char text[];
};

static int serialize_frozen(json_object *value, struct printbuf *out, int level, int flags)
{
    const struct frozen_text *frozen = json_object_get_userdata(value);

    (void)level, (void)flags;
    return printbuf_memappend(out, frozen->text, frozen->length);
}

/* json-c 0.19 calls this twice for an object that is put directly, so it first unsets itself. That
 * calls it too. */
static void release_frozen(json_object *value, void *userdata)
{
    struct frozen_text *frozen = userdata;

    if (!frozen->length)
        return;
    frozen->length = 0;
    json_object_set_userdata(value, NULL, NULL);
    free(frozen);
}

void json_freeze(json_object *value)
{
    size_t length = 0;
    const char *text = json_serialize(value, &length);
    struct frozen_text *frozen = length ? malloc(sizeof *frozen + length) : NULL;

    if (!frozen)
        return;
    frozen->length = (int)length;
    memcpy(frozen->text, text, length);
    json_object_set_serializer(value, serialize_frozen, frozen, release_frozen);
}

/* json-c keeps a value's text with the value. Going through one holder reuses a single buffer. */
static void write_through(FILE *out, json_object *holder, json_object *value)
{
    size_t length = 0;

    json_object_array_put_idx(holder, 0, json_object_get(value));
    const char *text = json_serialize(holder, &length);
    if (length > 2)
        fwrite(text + 1, 1, length - 2, out);
}

void json_write(FILE *out, json_object *object)
{
    AUTO_JSON json_object *holder = json_object_new_array();
    const char *separator = "";

    fputc('{', out);
    json_object_object_foreach (object, key, value) {
        AUTO_JSON json_object *name = json_text(key);
        size_t count = json_count(value);
        fputs(separator, out);
        write_through(out, holder, name);
        fputc(':', out);
        for (size_t i = 0; i < count; i++) {
            fputc(i ? ',' : '[', out);
            write_through(out, holder, json_object_array_get_idx(value, i));
        }
        if (count)
            fputc(']', out);
        else
            write_through(out, holder, value);
        separator = ",";
    }
    fputs("}\n", out);
}
