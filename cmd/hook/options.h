/* The options that `watch` and `handle` share. */
#pragma once

#include <argp.h>

/* Its input is a zeroed struct hook. */
extern const struct argp hook_argp;
