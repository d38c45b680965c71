#include "lib/runtimes/runtimes.h"

#include "lib/elf/symbol_table.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistr.h>

static runtime_finder *const finders[] = {
    python_find,
    NULL,
};

void runtimes_find(struct unwinder *unwinder)
{
    struct runtime **last = &unwinder->runtimes;

    for (runtime_finder *const *find = finders; *find; find++)
        if ((*last = (*find)(unwinder)))
            last = &(*last)->next;
}

void runtime_warn_unread(const struct runtime *runtime, const char *format, ...)
{
    char reason[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    warnings_add(&runtime->unwinder->map->snapshot->warnings, "runtime-unread",
                 "%s, so the stacks show the runtime's frames and not the program's", reason);
}

uint64_t runtime_number(const struct runtime *runtime, uint64_t address, size_t size)
{
    return memory_number(runtime->unwinder->map, address, size);
}

uint64_t runtime_word(const struct runtime *runtime, uint64_t address)
{
    return runtime_number(runtime, address, arch_word_size(runtime->unwinder->arch));
}

uint64_t runtime_export(const struct runtime *runtime, struct module *module, const char *name)
{
    const struct image *image = module_image(runtime->unwinder->map, module);
    uint64_t address = image ? symbol_exported_address(image->binary, image->debug, name) : 0;

    return address ? module->bias + address : 0;
}

const char *runtime_text(const struct runtime *runtime, uint64_t address, uint64_t length,
                         unsigned width)
{
    enum { REPLACEMENT = 0xfffd, WIDEST = 4 };
    struct byte_format format = runtime->unwinder->space->format;
    uint8_t raw[WIDEST * MAX_RUNTIME_TEXT], text[WIDEST * MAX_RUNTIME_TEXT];
    size_t size = 0;

    if (length > MAX_RUNTIME_TEXT || !width || width > WIDEST ||
        memory_read(runtime->unwinder->map, address, raw, length * width) != length * width)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        ucs4_t character = (ucs4_t)bytes_decode(raw + i * width, width, format);
        if (width == 2 && i + 1 < length) {
            uint16_t pair[] = {(uint16_t)character,
                               (uint16_t)bytes_decode(raw + 2 * i + 2, 2, format)};
            i += (size_t)u16_mbtouc(&character, pair, 2) - 1;
        }
        int taken = u8_uctomb(text + size, character, WIDEST);
        size += (size_t)(taken > 0 ? taken : u8_uctomb(text + size, REPLACEMENT, WIDEST));
    }
    return arena_copy(&runtime->unwinder->arena, text, size);
}
