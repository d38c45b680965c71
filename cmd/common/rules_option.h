/* The option that names a rules file. */
#pragma once

#include <argp.h>

/* --rules. Its input is a zeroed struct rules. A wrong file is a usage error. */
extern const struct argp rules_argp;
