/* The public cursor, on small x86-64 cores that are made here. */
#include "lib/unwind/cursor.h"
#include "lib/base/cleanup.h"
#include "lib/inquest.h"
#include "tests/support/unit.h"

#include <dwarf.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RAX, RBX = 3, RBP = 6, RSP, R12 = 12, RIP = 16, XMM0 };
enum { PAGE = 4096, PROGRAM = 0x400000, STACK = 0x700000, CALL_SIZE = 2 };
enum { LEAF, MIDDLE, START, TRAMPOLINE, FUNCTION_COUNT };
enum { SLOT_R12 = 3, SLOT_RBX = 5, SLOT_RAX = 10, SLOT_RIP = 16, SLOT_RSP = 19 };

/* Of the program, the core has all. The functions are a call and then bytes that mean nothing. */
struct program {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    uint8_t code[FUNCTION_COUNT][64];
    uint8_t eh_frame_header[4];
    uint32_t eh_frame_address;
    struct {
        uint32_t length, id;
        uint8_t version, rest[15];
    } cie;
    struct {
        uint32_t length, cie;
        uint64_t start, size;
        uint8_t instructions[8];
    } fdes[TRAMPOLINE];
    uint32_t terminator;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is the layout of a file. */
struct core {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    uint32_t padding;
    Elf64_Nhdr note;
    char owner[8];
    uint8_t status[112];
    uint64_t registers[28];
    _Alignas(PAGE) struct program program;
    _Alignas(PAGE) uint64_t stack[PAGE / 8];
};

struct walk {
    struct core core;
    struct inquest_session *session;
    struct inquest_process *process;
    struct inquest_cursor *cursor;
};

static uint64_t address_of(unsigned function)
{
    return PROGRAM + offsetof(struct program, code) + 64 * function;
}

static Elf64_Ehdr header_of(uint16_t type, uint16_t segment_count)
{
    return (Elf64_Ehdr){{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                        type,
                        EM_X86_64,
                        EV_CURRENT,
                        .e_phoff = sizeof(Elf64_Ehdr),
                        .e_ehsize = sizeof(Elf64_Ehdr),
                        .e_phentsize = sizeof(Elf64_Phdr),
                        .e_phnum = segment_count};
}

static struct program make_program(void)
{
    size_t tables = offsetof(struct program, eh_frame_header), cie = offsetof(struct program, cie);
    struct program program = {
        header_of(ET_EXEC, 2),
        {{PT_LOAD, PF_R | PF_X, 0, PROGRAM, 0, sizeof program, sizeof program, PAGE},
         {PT_GNU_EH_FRAME, PF_R, tables, PROGRAM + tables, 0, 8, 8, 4}},
        .eh_frame_header = {1, DW_EH_PE_udata4, DW_EH_PE_omit, DW_EH_PE_omit},
        .eh_frame_address = (uint32_t)(PROGRAM + cie),
        .cie = {20, 0, 1, {0, 1, 0x78, RIP, DW_CFA_def_cfa, RSP, 8, DW_CFA_offset | RIP, 1}},
        .fdes = {[MIDDLE].instructions = {DW_CFA_def_cfa_offset, 16, DW_CFA_offset | RBX, 2,
                                          DW_CFA_undefined, R12},
                 [START].instructions = {DW_CFA_undefined, RIP}},
    };

    memset(program.code, 0x06, sizeof program.code);
    memcpy(program.code[TRAMPOLINE], "\xb8\x0f\0\0\0\x0f\x05", 7);
    for (unsigned i = 0; i < TRAMPOLINE; i++) {
        memcpy(program.code[i], "\xff\xd0", CALL_SIZE);
        program.fdes[i].length = sizeof program.fdes[i] - 4;
        program.fdes[i].cie = (uint32_t)((char *)&program.fdes[i].cie - (char *)&program.cie);
        program.fdes[i].start = address_of(i);
        program.fdes[i].size = 32;
    }
    return program;
}

static int set_up(void **state)
{
    struct walk *walk = *state = aligned_alloc(PAGE, sizeof *walk);
    size_t note = offsetof(struct core, note);

    memset(walk, 0, sizeof *walk);
    walk->core = (struct core){
        header_of(ET_CORE, 3),
        {{PT_NOTE, 0, note, 0, 0, 20 + 336},
         {PT_LOAD, PF_R | PF_X, PAGE, PROGRAM, 0, PAGE, PAGE, PAGE},
         {PT_LOAD, PF_R | PF_W, offsetof(struct core, stack), STACK, 0, PAGE, 2ul * PAGE, PAGE}},
        .note = {sizeof "CORE", 336, NT_PRSTATUS},
        .owner = "CORE",
        .registers = {[SLOT_RAX] = 0xa,
                      [SLOT_RBX] = 0xb,
                      [SLOT_R12] = 0x12,
                      [SLOT_RIP] = address_of(LEAF) + 8,
                      [SLOT_RSP] = STACK},
        .program = make_program(),
        .stack = {address_of(MIDDLE) + CALL_SIZE, 0xbb, address_of(START) + CALL_SIZE},
    };
    return 0;
}

static int tear_down(void **state)
{
    struct walk *walk = *state;

    inquest_cursor_destroy(walk->cursor);
    inquest_close(walk->process);
    inquest_session_destroy(walk->session);
    free(walk);
    return 0;
}

static struct inquest_cursor *open_cursor(struct walk *walk)
{
    AUTO_CLOSE int fd = memfd_create("core", MFD_CLOEXEC);
    struct inquest_error error;

    assert_int_equal(pwrite(fd, &walk->core, sizeof walk->core, 0), sizeof walk->core);
    walk->session = inquest_session_create(&(struct inquest_options){0}, &error);
    walk->process = inquest_open_fd(walk->session, fd, &error);
    if (!walk->process)
        fail_msg("%s", error.message);
    return walk->cursor = inquest_cursor_create(walk->process, 0);
}

enum { LOST = -1 };

static uint64_t register_of(const struct inquest_cursor *cursor, unsigned number)
{
    uint64_t value;
    return inquest_cursor_register(cursor, number, &value) ? value : (uint64_t)LOST;
}

/* A step that fails, or finds the bottom, leaves the cursor where it was. */
static void assert_ends(struct inquest_cursor *cursor, int steps, enum inquest_step end)
{
    while (steps--)
        assert_int_equal(inquest_step(cursor), INQUEST_STEP_FRAME);

    struct inquest_frame last = inquest_cursor_frame(cursor);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(inquest_step(cursor), end);
        assert_int_equal(inquest_cursor_frame(cursor).pc, last.pc);
        assert_int_equal(inquest_cursor_frame(cursor).sp, last.sp);
    }
}

static void frames_and_their_registers(void **walk)
{
    struct inquest_cursor *cursor = open_cursor(*walk);

    assert_int_equal(inquest_cursor_frame(cursor).trust, INQUEST_TRUST_CONTEXT);
    assert_int_equal(inquest_cursor_frame(cursor).lookup_address, address_of(LEAF) + 8);
    assert_int_equal(register_of(cursor, RAX), 0xa);
    assert_int_equal(register_of(cursor, XMM0), LOST);

    assert_int_equal(inquest_step(cursor), INQUEST_STEP_FRAME);
    assert_int_equal(inquest_cursor_frame(cursor).trust, INQUEST_TRUST_CFI);
    assert_int_equal(inquest_cursor_frame(cursor).lookup_address, address_of(MIDDLE) + 1);
    assert_int_equal(register_of(cursor, RIP), address_of(MIDDLE) + CALL_SIZE);
    assert_int_equal(register_of(cursor, RSP), STACK + 8);
    assert_int_equal(register_of(cursor, RAX), LOST);
    assert_int_equal(register_of(cursor, RBX), 0xb);
    assert_int_equal(register_of(cursor, R12), 0x12);

    assert_ends(cursor, 1, INQUEST_STEP_OUTERMOST);
    assert_int_equal(register_of(cursor, RSP), STACK + 24);
    assert_int_equal(register_of(cursor, RBX), 0xbb);
    assert_int_equal(register_of(cursor, R12), LOST);
}

static void the_cfa_and_saved_vector_registers(void **walk)
{
    uint8_t *instructions = ((struct walk *)*walk)->core.program.fdes[MIDDLE].instructions;
    uint64_t address;

    memcpy(instructions + 4, (uint8_t[]){DW_CFA_offset | XMM0, 4, DW_CFA_undefined, XMM0 + 1}, 4);
    struct inquest_cursor *cursor = open_cursor(*walk);
    struct unwinder *unwinder = cursor->unwinder;
    assert_int_equal(frame_find_saved(unwinder, cursor->frame, XMM0, &address), SAVED_UNTOUCHED);

    assert_int_equal(inquest_step(cursor), INQUEST_STEP_FRAME);
    assert_true(frame_cfa(unwinder, cursor->frame, &address));
    assert_int_equal(address, STACK + 24);
    assert_int_equal(frame_find_saved(unwinder, cursor->frame, XMM0, &address), SAVED_IN_MEMORY);
    assert_int_equal(address, STACK + 24 - 32);
    assert_int_equal(frame_find_saved(unwinder, cursor->frame, XMM0 + 1, &address), SAVED_UNKNOWN);
    assert_int_equal(frame_find_saved(unwinder, cursor->frame, XMM0 + 2, &address),
                     SAVED_UNTOUCHED);

    cursor->frame->known &= ~REGISTER_BIT(RSP);
    assert_false(frame_cfa(unwinder, cursor->frame, &address));
}

static struct core *core_with_empty_stack(void **walk)
{
    struct core *core = &((struct walk *)*walk)->core;

    memset(core->stack, 0x11, sizeof core->stack);
    core->segments[2].p_memsz = PAGE;
    return core;
}

static void no_unwind_info(void **walk)
{
    core_with_empty_stack(walk)->registers[SLOT_RIP] = address_of(LEAF) + 40;
    assert_ends(open_cursor(*walk), 0, INQUEST_STEP_NO_UNWIND_INFO);
}

static void bad_version(void **walk)
{
    core_with_empty_stack(walk)->program.cie.version = 9;
    assert_ends(open_cursor(*walk), 0, INQUEST_STEP_BAD_VERSION);
}

static void invalid_pc(void **walk)
{
    core_with_empty_stack(walk);
    struct inquest_cursor *cursor = open_cursor(*walk);

    assert_ends(cursor, 1, INQUEST_STEP_INVALID_PC);
    assert_true(inquest_cursor_frame(cursor).not_code);
}

static void bad_frame(void **walk)
{
    core_with_empty_stack(walk)->registers[SLOT_RSP] = 0x10;
    assert_ends(open_cursor(*walk), 0, INQUEST_STEP_BAD_FRAME);
}

static void memory_missing(void **walk)
{
    ((struct walk *)*walk)->core.registers[SLOT_RSP] = STACK + PAGE;
    assert_ends(open_cursor(*walk), 0, INQUEST_STEP_MEMORY_MISSING);
}

static void a_signal_frame_that_leads_back_is_a_loop(void **walk)
{
    enum { SAVED_RSP = 1 + 5 + 15, SAVED_RIP };
    struct core *core = core_with_empty_stack(walk);

    core->stack[0] = address_of(TRAMPOLINE);
    core->stack[SAVED_RSP] = STACK;
    core->stack[SAVED_RIP] = address_of(LEAF);
    struct inquest_cursor *cursor = open_cursor(*walk);

    assert_ends(cursor, 1, INQUEST_STEP_BAD_FRAME);
    assert_true(inquest_cursor_frame(cursor).signal_trampoline);
}

#define WALK_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WALK_TEST(frames_and_their_registers),
        WALK_TEST(the_cfa_and_saved_vector_registers),
        WALK_TEST(no_unwind_info),
        WALK_TEST(bad_version),
        WALK_TEST(invalid_pc),
        WALK_TEST(bad_frame),
        WALK_TEST(memory_missing),
        WALK_TEST(a_signal_frame_that_leads_back_is_a_loop),
    };

    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) {
        print_message("skipped: these cores are made in the host's byte order\n");
        return 0;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
