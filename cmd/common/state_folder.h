/* Where a user's spool and collector live when no folder is named. */
#pragma once

/* $XDG_STATE_HOME/inquest/NAME or its default, to be freed. NULL if HOME is not set either. */
char *state_folder(const char *name);
