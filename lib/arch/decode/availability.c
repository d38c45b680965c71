#include "lib/arch/decode/availability.h"

#include "lib/base/error.h"

#include <elf.h>
#include <string.h>

static const uint8_t call_past_one_byte[] = {0xe8, 1, 0, 0, 0};

static size_t read_sample(void *context, uint64_t address, void *buffer, size_t size)
{
    (void)context, (void)address, (void)size;
    memcpy(buffer, call_past_one_byte, sizeof call_past_one_byte);
    return sizeof call_past_one_byte;
}

bool decoder_is_available(const struct arch *arch, struct inquest_error *error)
{
    struct instruction call = {0};

    if (arch->notes->machine != EM_X86_64 && arch->notes->machine != EM_386)
        return true;
    return (arch->decode(&(struct code_reader){read_sample}, 0, &call) &&
            call.target == sizeof call_past_one_byte + 1) ||
           error_set(error, INQUEST_ERROR_UNSUPPORTED,
                     "this is an x86 core, and this inquest was built without a Zydis that works "
                     "on big-endian hosts; analyse it on a little-endian one");
}
