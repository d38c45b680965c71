#pragma once

#include "lib/base/arena.h"

/* The build-id of the program or shared library that this code is part of, or NULL. */
const char *own_build_id(struct arena *arena);
