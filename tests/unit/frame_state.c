/* The registers, CFA and scopes of frames, in the recorded cores of every architecture. */
#include "lib/api/handles.h"
#include "lib/frames/state.h"
#include "tests/support/unit.h"

#include <stdio.h>

/* DWARF numbers, from each ABI. NONE where it has no such register. */
enum { NONE = 9999 };
static const struct abi {
    const char *arch;
    unsigned sp, first_argument, cfa_above_sp;
    unsigned scratch_float, preserved_float;
    bool has_floats_in_signal_frame;
} abis[] = {
    {"aarch64", 31, 0, 0, 64, 72, true},  {"arm", 13, 0, 0, 256, 264, false},
    {"i386", 4, NONE, 0, 21, NONE, true}, {"loongarch64", 3, 4, 0, 32, 56, false},
    {"ppc64le", 1, 3, 0, 33, 46, true},   {"riscv64", 2, 10, 0, 42, 40, true},
    {"s390x", 15, 2, 160, 16, 24, true},  {"x86_64", 7, 5, 0, 17, NONE, true},
};
#define FOR_EACH_ABI(abi) for (const struct abi *(abi) = abis; (abi) < abis + LENGTH(abis); (abi)++)

struct recording {
    char program[128];
    struct inquest_session *session;
    struct inquest_process *process;
};

static struct inquest_process *recording_open(struct recording *self, const char *arch,
                                              const char *name)
{
    struct inquest_options options = {.executable = self->program, .all_registers = true};
    struct inquest_error error;
    char core[160];

    snprintf(self->program, sizeof self->program, "fixtures/cores/%s/%s", arch, name);
    snprintf(core, sizeof core, "%s.core.zst", self->program);
    self->session = inquest_session_create(&options, &error);
    self->process = inquest_open(self->session, core, &error);
    assert_non_null(self->process);
    return self->process;
}

static void recording_close(struct recording *self)
{
    inquest_close(self->process);
    inquest_session_destroy(self->session);
}

#define OPEN(process, arch, name)                     \
    CLEANUP(recording_close) struct recording opened; \
    struct inquest_process *(process) = recording_open(&opened, arch, name)

static const struct inquest_named_frame *frame_of(struct inquest_process *process,
                                                  const char *function)
{
    const struct inquest_named_frame *frame;

    for (size_t i = 0; (frame = inquest_named_frame(process, 0, i)); i++)
        if (frame->location->function && strcmp(frame->location->function, function) == 0)
            break;
    assert_non_null(frame);
    return frame;
}

static uint64_t word_in(struct inquest_process *process, const struct inquest_named_frame *frame,
                        unsigned number)
{
    struct inquest_value value;

    assert_true(inquest_frame_register(process, frame, number, &value));
    return bytes_decode(value.bytes, value.size, process->snapshot.space.format);
}

/* 0 if the register is refused. */
static size_t size_in(struct inquest_process *process, const char *function, unsigned number)
{
    struct inquest_value value;
    return inquest_frame_register(process, frame_of(process, function), number, &value) ? value.size
                                                                                        : 0;
}

TEST(a_signal_frame_gives_arguments_and_a_call_loses_them)
{
    FOR_EACH_ABI(abi)
    {
        OPEN(process, abi->arch, "signal");
        if (abi->first_argument == NONE)
            continue;
        /* store_value(NULL, 14). x86-64 numbers its second argument's register below its first. */
        unsigned second = strcmp(abi->arch, "x86_64") == 0 ? 4 : abi->first_argument + 1;
        assert_int_equal(word_in(process, frame_of(process, "store_value"), abi->first_argument),
                         0);
        assert_int_equal(word_in(process, frame_of(process, "store_value"), second), 14);
        assert_int_equal(size_in(process, "update_entry", second), 0);
    }
}

TEST(a_cfa_is_where_the_callers_stack_pointer_was)
{
    /* Asked for in both directions, since the model keeps its place on the stack. */
    static const char *const functions[] = {"variable_length", "frameless_leaf", "huge_frame",
                                            "variadic", "ends_in_call"};

    FOR_EACH_ABI(abi)
    {
        OPEN(process, abi->arch, "frames-gcc");
        for (size_t i = 0; i < LENGTH(functions); i++) {
            const struct inquest_named_frame *frame = frame_of(process, functions[i]);
            uint64_t cfa;
            assert_true(inquest_frame_cfa(process, frame, &cfa));
            assert_int_equal(cfa, frame->machine[1].sp + abi->cfa_above_sp);
            assert_int_equal(word_in(process, frame, abi->sp), frame->machine->sp);
        }
    }
}

TEST(floating_point_registers_last_only_where_something_keeps_them)
{
    FOR_EACH_ABI(abi)
    {
        OPEN(process, abi->arch, "signal");
        struct inquest_value value;
        assert_true(inquest_frame_register(process, inquest_named_frame(process, 0, 0),
                                           abi->scratch_float, &value));
        assert_int_equal(size_in(process, "on_user_signal", abi->scratch_float), 0);
        assert_int_equal(size_in(process, "on_user_signal", abi->preserved_float),
                         abi->preserved_float == NONE ? 0 : 8);
        assert_int_equal(size_in(process, "store_value", abi->scratch_float),
                         abi->has_floats_in_signal_frame ? value.size : 0);
        assert_int_equal(size_in(process, "update_entry", abi->scratch_float), 0);
    }
}

TEST(the_innermost_frame_has_the_values_of_the_notes)
{
    OPEN(process, "loongarch64", "registers");
    const struct inquest_named_frame *frame = inquest_named_frame(process, 0, 0);
    struct inquest_value value;

    for (unsigned i = 1; i < 32; i++) {
        assert_int_equal(word_in(process, frame, i), 0x1100 + i);
        assert_true(inquest_frame_register(process, frame, 32 + i, &value));
        assert_int_equal(value.size, 32);
        for (size_t word = 0; word < 8; word++)
            assert_int_equal(bytes_decode(value.bytes + 4 * word, 4, LITTLE_64),
                             0x76000000 + 0x100 * i + word);
    }
}

TEST(each_frame_has_the_scope_of_its_own_function)
{
    size_t inlined = 0, blocks = 0;

    FOR_EACH_ABI(abi)
    {
        OPEN(process, abi->arch, "threads");
        const struct inquest_named_frame *frame;
        struct frame_scopes scopes;
        for (size_t thread = 0; thread < process->info.thread_count; thread++)
            for (size_t i = 0; (frame = inquest_named_frame(process, thread, i)); i++) {
                if (!frame_state_scopes(&process->frames, frame, &scopes)) {
                    assert_int_equal(frame->kind, INQUEST_FRAME_MACHINE);
                    continue;
                }
                bool is_inlined = frame->kind == INQUEST_FRAME_INLINED;
                assert_string_equal(scope_name(scopes.unit->info, *scopes.dies).text,
                                    frame->location->function);
                assert_int_equal(dwarf_tag(scopes.dies),
                                 is_inlined ? DW_TAG_inlined_subroutine : DW_TAG_subprogram);
                assert_int_equal(dwarf_tag(&scopes.function), DW_TAG_subprogram);
                inlined += is_inlined;
                for (size_t j = 1; j < scopes.count; j++, blocks++)
                    assert_int_equal(dwarf_tag(&scopes.dies[j]), DW_TAG_lexical_block);
            }
    }
    assert_true(inlined >= LENGTH(abis));
    assert_true(blocks > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_frame_gives_arguments_and_a_call_loses_them),
        cmocka_unit_test(a_cfa_is_where_the_callers_stack_pointer_was),
        cmocka_unit_test(floating_point_registers_last_only_where_something_keeps_them),
        cmocka_unit_test(the_innermost_frame_has_the_values_of_the_notes),
        cmocka_unit_test(each_frame_has_the_scope_of_its_own_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
