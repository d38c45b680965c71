/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

enum exit_status {
    EXIT_USAGE = 2,
    EXIT_CRASHES_FOUND = 3,
    EXIT_UNWATCHED = 4,
    EXIT_TIMED_OUT = 124
};

int analyze_main(int argc, char **argv);
int lookup_main(int argc, char **argv);
int run_main(int argc, char **argv);
int slim_main(int argc, char **argv);
