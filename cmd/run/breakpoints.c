#include "cmd/run/breakpoints.h"

#include "cmd/run/file_traits.h"
#include "cmd/run/tracees.h"
#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/base/libc_names.h"
#include "lib/process/proc.h"

#include <signal.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { INT3 = 0xcc, RET = 0xc3 };
enum action { SET, REMOVE, LOOK };

/* Each site that has had a breakpoint, by its address in any process. A hit is known by this alone,
 * since a process can close its memory and its maps to us. */
static struct table sites_by_address;
static struct arena site_arena;

static bool remember(uint64_t address, const struct code_site *site)
{
    struct code_site *kept =
        table_get(&sites_by_address, address) ?: ARENA_NEW(&site_arena, struct code_site);

    if (kept)
        *kept = *site;
    return kept && table_put(&sites_by_address, address, kept);
}

/* Returns whether the site has a breakpoint, or had one until now. The loader's `ret` moves into
 * the padding, so a thread that has stopped there need only go on. */
static bool act(int memory, uint64_t address, const struct code_site *site, enum action action)
{
    uint8_t byte = 0;

    read_at(memory, &byte, 1, address);
    if (action == SET && byte == site->first_byte)
        return remember(address, site) &&
               (site->kind != SITE_LOADER || write_at(memory, &(uint8_t){RET}, 1, address + 1)) &&
               write_at(memory, &(uint8_t){INT3}, 1, address);
    if (action == REMOVE && byte == INT3)
        write_at(memory, &site->first_byte, 1, address);
    return byte == INT3;
}

static bool may_have_sites(const char *name, unsigned kinds)
{
    return (kinds & SITE_PTRACE && path_is_libc(name)) ||
           (kinds & SITE_LOADER && path_is_loader(name)) ||
           (kinds & SITES_OF_SANITIZER && name_is_sanitizer(name));
}

static struct breakpoint_sites act_on_all(pid_t tid, unsigned kinds, enum action action)
{
    AUTO_FILE FILE *maps = proc_open(tid, "maps");
    AUTO_CLOSE int memory = open(proc_path(tid, "mem").text, O_RDWR | O_CLOEXEC);
    struct breakpoint_sites found = {0};
    char program[PATH_MAX];

    program_of(tid, program);
    for (struct mapping mapping; read_code_mapping(maps, &mapping);) {
        found.has_libc |= path_is_libc(mapping.path);
        if (strcmp(mapping.path, program) != 0 && !may_have_sites(basename(mapping.path), kinds))
            continue;
        struct file_traits file = file_traits_of_mapping(tid, program, &mapping);
        unsigned done = 0;
        for (size_t i = 0; i < file.sites.count; i++) {
            const struct code_site *site = &file.sites.items[i];
            uint64_t distance = site->offset - mapping.offset;
            if (distance >= mapping.end - mapping.start)
                file.marks = 0; /* another of the file's mappings has the sites */
            else if (site->kind & kinds && act(memory, mapping.start + distance, site, action))
                done |= site->kind;
        }
        found.kinds |= done;
        found.has_sanitizer |= (file.marks & HOLDS_SANITIZER) != 0;
        found.lacks_any |= file.marks & HOLDS_SANITIZER && !(done & SITE_WRITE);
    }
    return found;
}

struct breakpoint_sites breakpoints_set(pid_t tid, unsigned kinds)
{
    return act_on_all(tid, kinds, SET);
}

unsigned breakpoints_remove(pid_t tid, unsigned kinds)
{
    return sites_by_address.count ? act_on_all(tid, kinds, REMOVE).kinds : 0;
}

unsigned breakpoints_present(pid_t tid)
{
    return sites_by_address.count ? act_on_all(tid, ALL_SITES, LOOK).kinds : 0;
}

static bool is_trap_instruction(const siginfo_t *info)
{
    return info->si_signo == SIGTRAP && info->si_code == SI_KERNEL;
}

enum site_kind breakpoint_pass(pid_t tid)
{
#ifdef __x86_64__
    struct user_regs_struct now;
    unsigned long long *const registers[] = {
        &now.rax, &now.rcx, &now.rdx, &now.rbx, &now.rsp, &now.rbp, &now.rsi, &now.rdi,
        &now.r8,  &now.r9,  &now.r10, &now.r11, &now.r12, &now.r13, &now.r14, &now.r15};
    siginfo_t info;

    if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0 || !is_trap_instruction(&info) ||
        ptrace(PTRACE_GETREGS, tid, NULL, &now) != 0)
        return 0;
    const struct code_site *site = table_get(&sites_by_address, now.rip - 1);
    if (site && site->kind != SITE_LOADER) {
        *registers[site->target] = site->number;
        now.rip += site->size - 1u;
        ptrace(PTRACE_SETREGS, tid, NULL, &now);
    }
    return site ? site->kind : 0;
#else
    (void)tid;
    return 0;
#endif
}

void breakpoint_discard_hit(pid_t tid)
{
    struct __ptrace_peeksiginfo_args first = {.nr = 1};
    siginfo_t pending;

    /* A hit that came just before the stop has its signal still to come. */
    if (ptrace(PTRACE_PEEKSIGINFO, tid, &first, &pending) == 1 && is_trap_instruction(&pending) &&
        ptrace(PTRACE_CONT, tid, NULL, NULL) == 0)
        TEMP_FAILURE_RETRY(
            waitid(P_PID, (id_t)tid, &pending, WSTOPPED | WEXITED | WNOWAIT | __WALL));
    if (breakpoint_pass(tid))
        waitpid(tid, NULL, __WALL | WNOHANG);
}
