#include "cmd/common/arguments.h"

#include "cmd/common/command.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { USAGE = 0x700, MAX_SECONDS = 1000000 };

static const struct argp_option help_options[] = {
    {"help", 'h', NULL, 0, "Show this help", -1},
    {NULL, '?', NULL, OPTION_ALIAS | OPTION_HIDDEN},
    {"usage", USAGE, NULL, 0, "Show the options in brief"},
    {0},
};

static error_t parse_help_option(int key, char *value, struct argp_state *state)
{
    (void)value;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->input;
    else if (key == 'h' || key == '?')
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    else if (key == USAGE)
        argp_state_help(state, stdout, ARGP_HELP_USAGE | ARGP_HELP_EXIT_OK);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static char *drop_boilerplate(int key, const char *text, void *input)
{
    (void)input;
    return key == ARGP_KEY_HELP_DUP_ARGS_NOTE ? NULL : (char *)text;
}

static void do_nothing(int number)
{
    (void)number;
}

/* A write past 'ulimit -f' then fails with EFBIG. Unlike SIG_IGN, a handler is not passed on to the
 * programs that this one starts. */
static void survive_file_size_limit(void)
{
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

bool parse_arguments(const struct argp *argp, int argc, char **argv, unsigned flags, void *input)
{
    const struct argp_child children[] = {{argp}, {0}};
    const struct argp with_help = {help_options, parse_help_option, .children = children,
                                   .help_filter = drop_boilerplate};

    survive_file_size_limit();
    argp_err_exit_status = EXIT_USAGE;
    return argp_parse(&with_help, argc, argv, flags | ARGP_NO_HELP, NULL, input) == 0;
}

double parse_seconds(struct argp_state *state, const char *text)
{
    char *unit;
    double seconds = strtod(text, &unit);

    seconds *= strcmp(unit, "h") == 0   ? 3600
               : strcmp(unit, "m") == 0 ? 60
                                        : !*unit || strcmp(unit, "s") == 0;
    if (!(seconds > 0 && seconds <= MAX_SECONDS))
        argp_error(state, "'%s' is not a time such as 30, 2.5s, 10m or 1h", text);
    return seconds;
}

bool read_number(const char *text, unsigned least, unsigned most, unsigned *number)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);

    if (!isdigit((unsigned char)*text) || *end || value < least || value > most)
        return false;
    *number = (unsigned)value;
    return true;
}

unsigned parse_number(struct argp_state *state, const char *option, const char *text,
                      unsigned least, unsigned most)
{
    unsigned number = least;

    if (!read_number(text, least, most, &number))
        argp_error(state, "%s takes a whole number from %u to %u", option, least, most);
    return number;
}

const char *parse_path(struct argp_state *state, const char *text)
{
    if (text_starts_with(text, "--"))
        argp_error(state, "the option before %s needs a path", text);
    return text;
}
