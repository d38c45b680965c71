/* The layout of the runtime's structs changes with each release. But every program describes them
 * for reflection, stripped or not, so the offsets are read from there by name. */
#include "lib/runtimes/go/go.h"

#include <stdio.h>
#include <sys/param.h>

enum { KIND_MASK = 31, KIND_POINTER = 22, KIND_STRUCT = 25, HAS_EXTRA_STAR = 2 };
enum { MAX_MEMBERS = 256, IN_G = GO_FIELD_COUNT };

/* Each is a member of g, or of the struct that an earlier one is or points to. */
static const struct {
    unsigned owner;
    const char *name;
} members[GO_FIELD_COUNT] = {
    [G_STACK] = {IN_G, "stack"},
    [G_PANIC] = {IN_G, "_panic"},
    [G_M] = {IN_G, "m"},
    [G_LOCKED_M] = {IN_G, "lockedm"},
    [G_SAVED] = {IN_G, "sched"},
    [G_SYSCALL_SP] = {IN_G, "syscallsp"},
    [G_SYSCALL_PC] = {IN_G, "syscallpc"},
    [G_STATUS] = {IN_G, "atomicstatus"},
    [G_ID] = {IN_G, "goid"},
    [G_WAIT_REASON] = {IN_G, "waitreason"},
    [G_SIGNAL] = {IN_G, "sig"},
    [G_SIGNAL_CODE] = {IN_G, "sigcode0"},
    [G_SIGNAL_ADDRESS] = {IN_G, "sigcode1"},
    [G_SIGNAL_PC] = {IN_G, "sigpc"},
    [G_CREATOR] = {IN_G, "gopc"},
    [SAVED_SP] = {G_SAVED, "sp"},
    [SAVED_PC] = {G_SAVED, "pc"},
    [SAVED_G] = {G_SAVED, "g"},
    [SAVED_LINK] = {G_SAVED, "lr"},
    [M_SYSTEM_G] = {G_M, "g0"},
    [PANIC_VALUE] = {G_PANIC, "arg"},
    [PANIC_EARLIER] = {G_PANIC, "link"},
    [PANIC_RECOVERED] = {G_PANIC, "recovered"},
    [PANIC_IS_EXIT] = {G_PANIC, "goexit"},
    [PANIC_RAISED_AGAIN] = {G_PANIC, "repanicked"},
    [G_PARENT_ID] = {IN_G, "parentGoid"},
};

/* Offsets in a type's descriptor, which starts with the type's size. */
struct descriptor {
    uint64_t flags, kind, name;
    uint64_t target;  /* of a pointer */
    uint64_t members; /* of a struct: a slice, with a name, a type and an offset for each */
};

static struct descriptor descriptor_of(const struct go *go)
{
    uint64_t word = go->word_size;
    return (struct descriptor){2 * word + 4, 2 * word + 7, 4 * word + 8, 4 * word + 16,
                               5 * word + 16};
}

/* A name is a byte of flags, a varint of its length, and the text. */
static void read_name(const struct go *go, uint64_t address, char *text, size_t size)
{
    struct bytes rest = elf_file_bytes_at(go->tables->file, address - go->module->bias);

    bytes_u8(&rest);
    struct bytes name = bytes_take(&rest, bytes_uleb(&rest));
    snprintf(text, size, "%.*s", (int)MIN(bytes_left(&name), size), (const char *)name.at);
}

static unsigned kind_of(const struct go *go, uint64_t type)
{
    return runtime_number(&go->runtime, type + descriptor_of(go).kind, 1) & KIND_MASK;
}

struct go_type go_read_type(const struct go *go, uint64_t address)
{
    struct descriptor at = descriptor_of(go);
    struct go_type type = {kind_of(go, address), runtime_word(&go->runtime, address)};

    /* The name of a type that was made at run time, or in a plugin, is kept elsewhere. */
    if (!go_range_holds(go->tables->types, address - go->module->bias))
        return type;
    read_name(go,
              go->module->bias + go->tables->types.start +
                  runtime_number(&go->runtime, address + at.name, 4),
              type.name, sizeof type.name);
    if (runtime_number(&go->runtime, address + at.flags, 1) & HAS_EXTRA_STAR)
        memmove(type.name, type.name + 1, sizeof type.name - 1);
    return type;
}

/* `name` is that of a pointer to it, after a byte of its length. */
static uint64_t find_struct(const struct go *go, const char *name)
{
    struct go_range range = go->tables->types;
    struct bytes rest = elf_file_bytes_at(go->tables->file, range.start),
                 types = bytes_take(&rest, MIN(range.end - range.start, bytes_left(&rest)));
    const uint8_t *found = memmem(types.at, bytes_left(&types), name, strlen(name));
    struct descriptor at = descriptor_of(go);

    for (uint64_t offset = 0; found && offset + at.members < bytes_left(&types);
         offset += go->word_size)
        if (bytes_decode(types.at + offset + at.name, 4, types.format) + 1 ==
                (uint64_t)(found - types.at) &&
            (types.at[offset + at.kind] & KIND_MASK) == KIND_STRUCT)
            return go->module->bias + range.start + offset;
    return 0;
}

/* Returns the member's type, or 0. */
static uint64_t find_member(const struct go *go, uint64_t type, const char *wanted,
                            struct go_place *place)
{
    const struct runtime *runtime = &go->runtime;
    struct descriptor at = descriptor_of(go);
    char name[32];

    if (kind_of(go, type) == KIND_POINTER)
        type = runtime_word(runtime, type + at.target);
    uint64_t member = runtime_word(runtime, type + at.members),
             count = runtime_word(runtime, type + at.members + go->word_size);
    for (uint64_t i = 0; i < MIN(count, MAX_MEMBERS); i++, member += 3 * go->word_size) {
        read_name(go, runtime_word(runtime, member), name, sizeof name);
        if (strcmp(name, wanted) != 0)
            continue;
        uint64_t its_type = runtime_word(runtime, member + go->word_size);
        *place = (struct go_place){runtime_word(runtime, member + 2 * go->word_size),
                                   runtime_word(runtime, its_type)};
        return its_type;
    }
    return 0;
}

bool go_read_fields(struct go *go)
{
    uint64_t types[GO_FIELD_COUNT + 1] = {[IN_G] = find_struct(go, "\x0a*runtime.g")};

    for (enum go_field field = 0; field < TEST_NAME; field++) {
        types[field] =
            find_member(go, types[members[field].owner], members[field].name, &go->fields[field]);
        if (!types[field] && field < PANIC_RAISED_AGAIN)
            return false;
    }
    return true;
}

bool go_read_test_fields(struct go *go)
{
    uint64_t type = find_struct(go, "\x0f*testing.common");

    return type && find_member(go, type, "name", &go->fields[TEST_NAME]) &&
           find_member(go, type, "start", &go->fields[TEST_START]);
}

uint64_t go_field(const struct go *go, uint64_t object, enum go_field field)
{
    struct go_place place = go->fields[field];

    return object && place.size && place.size <= sizeof(uint64_t)
               ? runtime_number(&go->runtime, object + place.offset, place.size)
               : 0;
}
