/* What is the same on every command's command line. A mistake in one ends the program. */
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
/* Refuses the next option, which would otherwise stand in for a path that was left out. */
const char *parse_path(struct argp_state *state, const char *text);

/* For a number from elsewhere, such as the settings: false unless it is whole and within bounds. */
bool read_number(const char *text, unsigned least, unsigned most, unsigned *number);
