/* odd_frames NAME: on x86-64, main calls outer, which calls leaf by way of something odd. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

typedef void relay(void (*next)(void));
relay cfi_forgets_push, cfi_overshoots, cfi_loops, cfi_of_unknown_opcode, zeroes_return_address;
extern const char with_frame_pointer[], without_frame_pointer[], interpreter[], end_of_templates[];

__asm__(".macro function name, cfi, body=nop\n"
        ".type \\name, @function\n"
        "\\name: .cfi_startproc\n"
        "  push $1; push $1; push $1\n"
        "  \\cfi\n"
        "  \\body\n"
        "  call *%rdi\n"
        "  add $24, %rsp\n"
        "  ret\n"
        ".cfi_endproc\n"
        ".size \\name, . - \\name\n"
        ".endm\n"
        ".text\n"
        "function cfi_forgets_push, \".cfi_def_cfa_offset 16\"\n"
        "function cfi_overshoots, \".cfi_def_cfa_offset 0x10000000\"\n"
        "function cfi_loops, \".cfi_def_cfa_offset 0\"\n"
        "function cfi_of_unknown_opcode, \".cfi_escape 0x3f\"\n"
        "function zeroes_return_address, \".cfi_def_cfa_offset 32\", \"movq $0, 24(%rsp)\"\n"
        "with_frame_pointer: push %rbp; mov %rsp, %rbp; call *%rdi; jmp *(%rbp)\n"
        "without_frame_pointer: sub $40, %rsp; call *%rdi; add $40, %rsp; ret\n"
        "interpreter: push %rbp; mov %rsp, %rbp; lea 1f(%rip), %rax; push %rax\n"
        "  jmp with_frame_pointer; .fill 16, 1, 0x90\n"
        "1: jmp *(%rbp)\n"
        "end_of_templates:\n");

static int *volatile nowhere;
static relay *chosen;

static void leaf(void)
{
    *nowhere = 1;
}

static void *outer(void *unused)
{
    chosen(leaf);
    return unused;
}

static relay *generate(const char *template)
{
    char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, with_frame_pointer, end_of_templates - with_frame_pointer);
    return (relay *)(page + (template - with_frame_pointer));
}

static void in_coroutine(void (*next)(void))
{
    static char stack[1 << 16];
    ucontext_t context;

    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&context, next, 0);
    setcontext(&context);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        relay *function;
    } relays[] = {
        {"cfi_forgets_push", cfi_forgets_push},
        {"cfi_overshoots", cfi_overshoots},
        {"cfi_loops", cfi_loops},
        {"cfi_of_unknown_opcode", cfi_of_unknown_opcode},
        {"zeroes_return_address", zeroes_return_address},
        {"jit_with_frame_pointer", generate(with_frame_pointer)},
        {"jit_without_frame_pointer", generate(without_frame_pointer)},
        {"jit_interpreter", generate(interpreter)},
        {"in_coroutine", in_coroutine},
    };
    pthread_t thread;

    for (size_t i = 0; i < sizeof relays / sizeof *relays; i++)
        if (strcmp(argv[1], relays[i].name) == 0)
            chosen = relays[i].function;
    if (argc > 2 && pthread_create(&thread, NULL, outer, NULL) == 0)
        pthread_join(thread, NULL);
    return outer(NULL) != NULL;
}
