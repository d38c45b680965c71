/* Parsing that all commands share. The parse_* functions end the program on a usage error. */
#pragma once

#include <argp.h>
#include <stdbool.h>

/* argp_parse(), with our help options and exit status. False when out of memory. Since every
 * command starts here, it also makes a limit on the size of files an error, not a fatal signal. */
bool parse_arguments(const struct argp *argp, int argc, char **argv, unsigned flags, void *input);

/* A positive time, such as 30, 2.5s, 10m or 1h. */
double parse_seconds(struct argp_state *state, const char *text);
unsigned parse_number(struct argp_state *state, const char *option, const char *text,
                      unsigned least, unsigned most);
/* Refuses a "path" that starts with "--": the path was left out, and that is the next option. */
const char *parse_path(struct argp_state *state, const char *text);

/* For a number from elsewhere, such as the settings: false unless it is whole and within bounds. */
bool read_number(const char *text, unsigned least, unsigned most, unsigned *number);
