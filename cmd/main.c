#include "cmd/command.h"
#include "cmd/host/helper.h"
#include "lib/base/array.h"
#include "lib/inquest.h"
#include "report/terminal.h"

#include <string.h>

/* One without a function is a program of its own, which spares the rest its libraries. */
static const struct command {
    const char *name, *operands, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"analyze", "CORE", "Say what happened, with the stack of every thread", analyze_main},
    {"batch", "PATH...", "Group the cores in folders and archives by bug, and gate CI", NULL},
    {"run", "-- COMMAND...", "Run a test command, and report each crash or hang beneath it",
     run_main},
    {"lookup", "CORE WHAT...",
     "Turn an address into a function and line, or a name into an address", lookup_main},
    {"slim", "CORE -o OUT", "Write a small core that gdb and inquest still open", slim_main},
    {"watch", "", "Report each crash that systemd-coredump logs", NULL},
    {"handle", "PID UID GID...", "Report a crash as the kernel's core_pattern handler", NULL},
    {"forward", "", "Send the reports of watch and handle to their collector", NULL},
    {"upload", "--to URL [FILE...]", "Send reports, and those that are waiting, to a collector",
     NULL},
    {"collect", "", "Receive reports, and show them in a browser", NULL},
};

static void print_usage(FILE *out)
{
    fputs("Usage: inquest COMMAND [OPTION...]\n"
          "       inquest CORE, short for: inquest analyze CORE\n\n",
          out);
    for (const struct command *command = commands; command < commands + LENGTH(commands); command++)
        fprintf(out, "  %-8s%-20s%s\n", command->name, command->operands, command->summary);
    fputs("\n'inquest COMMAND --help' lists a command's options.\n", out);
}

static int run(const struct command *command, int argc, char **argv)
{
    static char name[32];

    snprintf(name, sizeof name, "inquest %s", command->name);
    argv[0] = name;
    if (command->run)
        return command->run(argc, argv);
    helper_execute(command->name, argv);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    argp_err_exit_status = EXIT_USAGE;
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("inquest " INQUEST_VERSION);
        return EXIT_SUCCESS;
    }
    for (const struct command *command = commands; command < commands + LENGTH(commands); command++)
        if (strcmp(argv[1], command->name) == 0)
            return run(command, argc - 1, argv + 1);
    return run(commands, argc, argv);
}
