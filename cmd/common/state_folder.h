/* Where a user's spool and collector live when no folder is named. */
#pragma once

/* `name` under $XDG_STATE_HOME/inquest or its default, for the caller to free. NULL with no home.
 */
char *state_folder(const char *name);
