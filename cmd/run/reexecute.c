#include "cmd/run/reexecute.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/process/live.h"
#include "lib/process/proc.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

static void set_register(const struct arch *arch, uint8_t *words, unsigned number, uint64_t value)
{
    for (const struct register_span *span = arch->thread_map.spans; span->count; span++)
        if (number - span->number < span->count)
            bytes_encode(words +
                             (size_t)(span->slot + number - span->number) * arch_word_size(arch),
                         arch_word_size(arch), arch->notes->format, value);
}

static uint64_t read_word(int memory, struct byte_format format, uint64_t address)
{
    uint8_t bytes[8] = {0};

    read_at(memory, bytes, format.word_size, address);
    return bytes_decode(bytes, format.word_size, format);
}

/* A new program's stack has argc, argv, envp and the auxiliary vector, which names the file. */
static void set_execve_arguments(const struct arch *arch, int memory, uint64_t sp, uint8_t *words)
{
    struct byte_format format = arch->notes->format;
    uint64_t size = format.word_size, argv = sp + size,
             envp = argv + (read_word(memory, format, sp) + 1) * size, at = envp;

    while (read_word(memory, format, at))
        at += size;
    for (at += size;
         read_word(memory, format, at) != AT_EXECFN && read_word(memory, format, at) != AT_NULL;)
        at += 2 * size;
    set_register(arch, words, arch->syscall_register, arch->execve_syscall);
    set_register(arch, words, arch->syscall_arguments[0], read_word(memory, format, at + size));
    set_register(arch, words, arch->syscall_arguments[1], argv);
    set_register(arch, words, arch->syscall_arguments[2], envp);
}

/* No instruction of the program has run yet, so its first becomes the system call. */
bool arrange_to_execute_again(pid_t pid)
{
    uint64_t words[GENERAL_REGISTERS_MAX_SIZE / sizeof(uint64_t)], values[REGISTER_COUNT] = {0}, pc;
    struct iovec registers = {words, sizeof words};
    struct inquest_error ignored;
    struct elf_header header;
    const struct arch *arch = live_arch(pid, &header, &ignored);
    int status;

    AUTO_CLOSE int memory = open(proc_path(pid, "mem").text, O_RDWR | O_CLOEXEC);
    /* The first execve must return before the registers are ours to set. */
    if (!arch || memory < 0 || ptrace(PTRACE_SYSCALL, pid, NULL, NULL) != 0 ||
        TEMP_FAILURE_RETRY(waitpid(pid, &status, __WALL)) != pid ||
        ptrace(PTRACE_GETREGSET, pid, (unsigned long)NT_PRSTATUS, &registers) != 0)
        return false;
    arch_read_registers(arch, &arch->thread_map, (uint8_t *)words, values, &pc);
    set_execve_arguments(arch, memory, values[arch->sp], (uint8_t *)words);

    const struct code_bytes *instruction = &arch->syscall_instruction;
    return write_at(memory, instruction->code, instruction->size, arch_code_address(arch, pc)) &&
           ptrace(PTRACE_SETREGSET, pid, (unsigned long)NT_PRSTATUS, &registers) == 0;
}
