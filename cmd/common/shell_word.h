/* Paths in the commands that messages suggest. */
#pragma once

#include <limits.h>

struct shell_word {
    char text[PATH_MAX];
};

/* The text, in quotes if a shell would need them. One that does not fit is cut short. */
struct shell_word shell_word(const char *text);
