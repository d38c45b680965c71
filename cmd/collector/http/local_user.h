/* Who is at the other end of a connection over loopback, for a collector that has no tokens. */
#pragma once

#include <stdbool.h>

/* True if that is this process's user, root or an administrator. False if it cannot be told. */
bool local_user_is_trusted(int connection);
