#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/isolate/first_process.h"
#include "cmd/isolate/helper_program.h"
#include "lib/base/array.h"
#include "lib/base/text.h"
#include "lib/inquest.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A command without a function is a separate program, so that only it loads its libraries. */
static const struct command {
    const char *name, *operands, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"analyze", "CORE", "Say why a program crashed, and show every thread's stack", analyze_main},
    {"batch", "PATH...", "Group the cores in folders and archives by bug", NULL},
    {"run", "-- COMMAND...", "Run tests, and report each process that crashes or hangs", run_main},
    {"lookup", "CORE WHAT...",
     "Turn an address into a function and line, or a name into an address", lookup_main},
    {"slim", "CORE -o OUT", "Make a small copy of a core, for gdb or inquest", slim_main},
    {"watch", "", "Report each crash that systemd-coredump logs", NULL},
    {"handle", "PID UID GID...", "Report a crash as the kernel's core_pattern handler", NULL},
    {"forward", "", "Send the reports of watch and handle to a collector", NULL},
    {"upload", "--to URL [FILE...]", "Send JSON reports to a collector or to Sentry", NULL},
    {"symbols", "--to URL PATH...", "Send a build's binaries and debug files to a collector", NULL},
    {"collect", "", "Receive reports, and show them in a browser", NULL},
};

static void print_usage(FILE *out)
{
    fputs("Usage: inquest COMMAND [OPTION...]\n"
          "       inquest [PROGRAM] CORE, short for: inquest analyze [PROGRAM] CORE\n\n",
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
    first_process_fork();
    helper_execute(command->name, argv);
    return EXIT_FAILURE;
}

/* Is the word the name with one letter added, dropped or changed, or with two swapped? */
static bool is_typo_of(const char *word, const char *name)
{
    while (*word && *word == *name)
        word++, name++;
    if (!*word || !*name)
        return strlen(word) + strlen(name) == 1;
    return strcmp(word + 1, name) == 0 || strcmp(word, name + 1) == 0 ||
           strcmp(word + 1, name + 1) == 0 ||
           (word[0] == name[1] && word[1] == name[0] && strcmp(word + 2, name + 2) == 0);
}

static const struct command *find_command(const char *word, bool allows_typo)
{
    for (const struct command *command = commands; command < commands + LENGTH(commands); command++)
        if (strcmp(word, command->name) == 0 || (allows_typo && is_typo_of(word, command->name)))
            return command;
    return NULL;
}

static bool is_option(const char *word, const char *name, const char *letters)
{
    return strcmp(word + (text_starts_with(word, "--") ? 2 : 0), name) == 0 ||
           (word[0] == '-' && word[1] && !word[2] && strchr(letters, word[1]));
}

static int help(const char *topic)
{
    const struct command *command = topic ? find_command(topic, false) : NULL;

    if (command)
        return run(command, 2, (char *[]){NULL, "--help", NULL});
    print_usage(stdout);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (is_option(argv[1], "help", "h?"))
        return help(argv[2]);
    if (is_option(argv[1], "version", "V")) {
        puts("inquest " INQUEST_VERSION);
        return EXIT_SUCCESS;
    }

    const struct command *command = find_command(argv[1], false);
    if (command)
        return run(command, argc - 1, argv + 1);
    if ((command = find_command(argv[1], true)) && access(argv[1], F_OK) != 0) {
        complain("'%s' is no command or file; did you mean '%s'?", argv[1], command->name);
        return EXIT_USAGE;
    }
    return run(commands, argc, argv);
}
