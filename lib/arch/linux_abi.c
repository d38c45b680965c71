#include "lib/arch/linux_abi.h"
#include "lib/process/signals.h"
const struct syscall_abi *syscall_abi_of(const struct arch *a)
{
    static const struct syscall_abi t[] = {
        {0, {5, 4, 1}, 14, TRAMPOLINE("\x0f\x05"), 60, 59},
        {0, {3, 1, 2}, 0, TRAMPOLINE("\xcd\x80"), 1, 11},
        {8, {0, 1, 2}, 0, TRAMPOLINE("\x01\0\0\xd4"), 93, 221},
        {7, {0, 1, 2}, 17, TRAMPOLINE("\0\0\0\xef"), 1, 11},
        {11, {4, 5, 6}, 32, TRAMPOLINE("\0\0\x2b\0"), 93, 221},
        {17, {10, 11, 12}, 10, TRAMPOLINE("\x73\0\0\0"), 93, 221},
        {0, {3, 4, 5}, 34, TRAMPOLINE("\x02\0\0\x44"), 1, 11},
        {1, {2, 3, 4}, 26, TRAMPOLINE("\x0a\0"), 1, 11}};
    return &t[a == &arch_x86_64        ? 0
              : a == &arch_i386        ? 1
              : a == &arch_aarch64     ? 2
              : a == &arch_arm         ? 3
              : a == &arch_loongarch64 ? 4
              : a == &arch_riscv64     ? 5
              : a == &arch_ppc64le     ? 6
                                       : 7];
}
static uint64_t field(struct bytes b, size_t o, size_t s)
{
    b = bytes_from(b, o);
    return bytes_unsigned(&b, s);
}
static struct signal_note x86_fault(uint64_t flags, uint64_t trap, uint64_t address)
{
    if (!(flags & 0x10000))
        return (struct signal_note){0};
    return trap == 14   ? (struct signal_note){LINUX_SIGSEGV, 1, address}
           : trap == 13 ? (struct signal_note){LINUX_SIGSEGV, LINUX_SI_KERNEL}
           : trap == 0  ? (struct signal_note){LINUX_SIGFPE, 1}
           : trap == 6  ? (struct signal_note){LINUX_SIGILL, 2}
                        : (struct signal_note){0};
}
struct signal_note handled_signal(const struct arch *a, const struct signal_layout *layout,
                                  struct bytes f)
{
    bool rt = layout == a->signal_layouts;
    if (a == &arch_x86_64)
        return x86_fault(field(f, 176, 8), field(f, 200, 8), field(f, 216, 8));
    if (a == &arch_i386)
        return rt ? signal_note_parse(bytes_from(f, 12))
                  : x86_fault(field(f, 68, 4), field(f, 52, 4), field(f, 88, 4));
    if (a == &arch_aarch64)
        return field(f, 1120, 4) == 0x45535201
                   ? (struct signal_note){LINUX_SIGSEGV, 1, field(f, 304, 8)}
                   : (struct signal_note){0};
    if (a == &arch_arm)
        return rt                      ? signal_note_parse(f)
               : field(f, 20, 4) == 14 ? (struct signal_note){LINUX_SIGSEGV, 1, field(f, 100, 4)}
                                       : (struct signal_note){0};
    if (a == &arch_s390x)
        return rt ? signal_note_parse(bytes_from(f, 168))
                  : (struct signal_note){(int)field(f, 520, 4), LINUX_SI_KERNEL};
    if (a == &arch_ppc64le) {
        struct bytes i = bytes_from(f, field(f, 360 + 5 * 0, 0));
        (void)i;
        return signal_note_parse(bytes_from(f, 128 + 1696 + 16 + 28 + 4 + 16));
    }
    return signal_note_parse(f);
}
