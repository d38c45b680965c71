#include "cmd/common/rules_option.h"

#include "cmd/common/arguments.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "report/rules.h"

enum { RULES = 0x700 };

static const struct argp_option option_list[] = {
    {"rules", RULES, "FILE", 0,
     "Read rules from FILE: 'skip function NAME' keeps a helper out of titles and groups, and "
     "'expect test NAME' allows a test to crash. May be repeated"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct inquest_error error;

    if (key != RULES)
        return ARGP_ERR_UNKNOWN;
    if (!complain_unless(rules_read(state->input, parse_path(state, value), &error), &error))
        exit(EXIT_USAGE);
    return 0;
}

const struct argp rules_argp = {option_list, parse_option};
