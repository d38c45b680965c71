/* Opening what a container or its user may have tampered with. */
#pragma once

/* An O_PATH descriptor of what `path` names in `folder`, reached through no link and no mount. If
 * the last part is a link, it is that link's. An empty path gives `folder` again. -1 with errno. */
int open_beneath(int folder, const char *path);

/* Opens an O_PATH descriptor's file for reading, if it is a regular one. -1 with errno. */
int reopen_regular(int path_only);
