/* Usage: list-accesses FILE
 *
 * Reads addresses of instructions, in hex, from standard input. For each, prints a line with its
 * accesses to memory as KIND:SIZE:OFFSET. The offset is "?" unless it is from one register. */
#include "lib/fault/history/tracer.h"
#include "tests/support/loose_image.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

static void print_accesses(struct tracer *tracer, const struct instruction *instruction)
{
    for (size_t i = 0; instruction && i < instruction->effect_count; i++) {
        const struct effect *effect = &instruction->effects[i];
        if (effect->kind != EFFECT_LOAD && effect->kind != EFFECT_STORE)
            continue;
        struct operand base = tracer_operand(tracer, instruction, i, effect->from);
        printf("%s:%u:", effect->kind == EFFECT_LOAD ? "read" : "write",
               effect_size(effect, arch_word_size(tracer->code->arch)));
        if (base.reg < REGISTER_COUNT)
            printf("%" PRId64 " ", base.offset + effect->amount);
        else
            fputs("? ", stdout);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct loose_image loose;
    char line[32];

    if (argc != 2)
        errx(2, "usage: list-accesses FILE");
    loose_image_init(&loose, argv[1], false);

    struct code code = {loose.arch, {elf_file_read, (void *)loose.image->binary}};
    struct tracer tracer = {&code};
    while (fgets(line, sizeof line, stdin))
        print_accesses(&tracer, tracer_detail(&tracer, strtoull(line, NULL, 16)));
    tracer_deinit(&tracer);
    code_deinit(&code);
    loose_image_deinit(&loose);
    return EXIT_SUCCESS;
}
