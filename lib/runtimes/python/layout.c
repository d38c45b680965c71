#include "lib/runtimes/python/layout.h"

#include "lib/base/known_code.h"

enum { OLDEST_MINOR = 8, FIRST_SELF_DESCRIBING_MINOR = 13, NEWEST_MINOR = 15 };

/* clang-format off */
/* Up to 3.12 these are for 64-bit builds. From 3.13, _PyRuntime starts with a table of offsets, which may
 * change with each build; these columns then say where in that table each one is. 0 means none. */
static const uint16_t offsets[PYTHON_FIELD_COUNT][NEWEST_MINOR - OLDEST_MINOR + 1] = {
    /*                         3.8   3.9  3.10  3.11  3.12  3.13  3.14  3.15 */
    [RUNTIME_INTERPRETERS]  = {  32,   32,   32,   40,   40,   40,   40,   40},
    [RUNTIME_MAIN_THREAD]   = {  72,   72},
    [RUNTIME_GIL]           = {1152,  352,  352,  360},
    [INTERPRETER_NEXT]      = {   0,    0,    0,    0,    0,   64,   64,   64},
    [INTERPRETER_THREADS]   = {   8,    8,    8,   16,   72,   72,   72,   72},
    [INTERPRETER_GIL]       = {   0,    0,    0,    0,  384,  112,  120,  120},
    [INTERPRETER_OWN_GIL]   = {   0,    0,    0,    0,    0,  120,  128,  128},
    [GIL_HOLDER]            = {   8,    8,    8,    8,    8,  144,  152,  152},
    [GIL_LOCKED]            = {  16,   16,   16,   16,   16,  136,  144,  144},
    [THREAD_NEXT]           = {   8,    8,    8,    8,    8,  168,  192,  192},
    [THREAD_PTHREAD]        = { 176,  176},
    [THREAD_FRAME]          = {  24,   24,   24,    0,    0,  184,  208,  208},
    [THREAD_C_FRAME]        = {   0,    0,   48,   56,   56},
    [C_FRAME_PREVIOUS]      = {   0,    0,    8,   16,    8},
    [C_FRAME_FRAME]         = {   0,    0,    0,    8,    0},
    [FRAME_CALLER]          = {  24,   24,   24,   48,    8,  232,  256,  320},
    [FRAME_CODE]            = {  32,   32,   32,   32,    0,  240,  264,  328},
    [FRAME_POSITION]        = { 104,  104,   96,   56,   56,  248,  272,  336},
    [FRAME_OWNER]           = {   0,    0,    0,   69,   70,  264,  288,  352},
    [FRAME_BYTECODE_COPY]   = {   0,    0,    0,    0,    0,    0,  304,  368},
    [CODE_FILE]             = { 104,  104,  104,  112,  112,  280,  320,  384},
    [CODE_NAME]             = { 112,  112,  112,  128,  128,  296,  336,  400},
    [CODE_FIRST_LINE]       = {  40,   40,   40,   72,   68,  312,  352,  416},
    [CODE_LINE_TABLE]       = { 120,  120,  120,  136,  136,  304,  344,  408},
    [CODE_BYTECODE]         = {   0,    0,    0,  184,  192,  344,  384,  448},
    [CODE_BYTECODE_COPIES]  = {   0,    0,    0,    0,    0,    0,  392,  456},
    [OBJECT_TYPE]           = {   8,    8,    8,    8,    8,  360,  408,  472},
    [TYPE_NAME]             = {  24,   24,   24,   24,   24,  376,  424,  488},
    [BYTES_SIZE]            = {  16,   16,   16,   16,   16,  520,  600,  696},
    [BYTES_DATA]            = {  32,   32,   32,   32,   32,  528,  608,  704},
    [STRING_LENGTH]         = {  16,   16,   16,   16,   16,  552,  632,  728},
    [STRING_FLAGS]          = {  32,   32,   32,   32,   32,  544,  624,  720},
    [STRING_ASCII_TEXT]     = {  48,   48,   48,   48,   40,  560,  640,  736},
};
/* clang-format on */

/* As in PY_VERSION_HEX. Before 3.11 the version is not exported, so the newest function that is
 * tells it. */
static uint32_t read_version(const struct runtime *runtime, struct module *module)
{
    enum { FINAL = 0xf0 };
    static const struct {
        const char *function;
        uint32_t minor;
    } new_functions[] = {{"Py_NewRef", 10}, {"PyCMethod_New", 9}, {"PyConfig_Read", 8}};
    uint64_t address = module_export(runtime->unwinder->map, module, "Py_Version");

    if (address)
        return (uint32_t)runtime_word(runtime, address);
    for (size_t i = 0; i < LENGTH(new_functions); i++)
        if (module_export(runtime->unwinder->map, module, new_functions[i].function))
            return 3 << 24 | new_functions[i].minor << 16 | FINAL;
    return 3 << 24 | 7 << 16 | FINAL;
}

static bool is_tested_on(const char *arch, unsigned minor)
{
    static const char *const wide[] = {"x86_64", "aarch64", "ppc64le", "s390x", NULL},
                             *const narrow[] = {"i386", "arm", NULL};

    return text_matches_any(arch, wide) ||
           (text_matches_any(arch, narrow) && minor >= FIRST_SELF_DESCRIBING_MINOR);
}

static bool is_known(const struct runtime *runtime, uint32_t version)
{
    enum { LEVEL_MASK = 0xf0, RELEASE_CANDIDATE = 0xc0 };
    const char *arch = runtime->unwinder->arch->notes->arch;
    unsigned major = version >> 24, minor = version >> 16 & 0xff;

    if (major != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR)
        runtime_warn_unread(runtime, "CPython %u.%u is not supported", major, minor);
    else if ((version & LEVEL_MASK) < RELEASE_CANDIDATE)
        runtime_warn_unread(runtime, "alphas and betas of CPython are not supported");
    else if (!is_tested_on(arch, minor))
        runtime_warn_unread(runtime, "CPython 3.%u is not supported on %s", minor, arch);
    else
        return true;
    return false;
}

bool python_layout_read(const struct runtime *runtime, struct module *module, uint64_t address,
                        struct python_layout *layout)
{
    enum { FREE_THREADED_AT = 16 };
    uint32_t version = read_version(runtime, module);

    if (!is_known(runtime, version))
        return false;
    *layout = (struct python_layout){.minor = version >> 16 & 0xff};
    bool is_indirect = layout->minor >= FIRST_SELF_DESCRIBING_MINOR;
    for (size_t field = 0; field < PYTHON_FIELD_COUNT; field++) {
        uint16_t entry = offsets[field][layout->minor - OLDEST_MINOR];
        layout->offsets[field] =
            is_indirect && entry ? (uint32_t)runtime_number(runtime, address + entry, 8) : entry;
    }
    layout->offsets[GIL_HOLDER] -= layout->offsets[INTERPRETER_OWN_GIL];
    layout->offsets[GIL_LOCKED] -= layout->offsets[INTERPRETER_OWN_GIL];
    layout->is_free_threaded =
        is_indirect && runtime_number(runtime, address + FREE_THREADED_AT, 8);
    return true;
}
