/* The user and group with whose rights this thread opens files. Only root can change them; for
 * anyone else, these functions do nothing. */
#pragma once

#include <sys/types.h>

void file_user_set(uid_t uid, gid_t gid);
/* Does nothing if there is no such file. */
void file_user_set_to_owner(const char *path);
/* Goes back to the process's effective user and group. */
void file_user_reset(void);
