/* How binaries and debug files lie in the collector's folder symbols/, which is its own index:
 *
 *   ID.LETTERS        a file that was sent or fetched; the letters say what it holds
 *   found/ID.LETTERS  a link to a file in a search folder; its time is that file's change time
 *   ID.dwz            a link whose text is the build-id of the dwz file that the build needs
 *   split-dwarf       a link that exists while the search folders hold .dwo or .dwp files
 *   indexes/          see cmd/index/index_folder.h
 *
 * Nothing here parses a file or changes the folder, so the sandbox uses it too. */
#pragma once

#include "cmd/symbols/build_file.h"

#define FOUND_FOLDER "found"
#define INDEX_FOLDER "indexes"
#define SPLIT_DWARF_MARK "split-dwarf"
#define SUPPLEMENT_SUFFIX ".dwz"

enum file_origin { FILE_KEPT = 1, FILE_FOUND = 2, ANY_FILE = 3 };

struct stored_name {
    char text[sizeof FOUND_FOLDER + sizeof(build_id_string) + 8];
};

struct stored_name stored_name(enum file_origin origin, const char *id, unsigned contents);
struct stored_name stored_supplement_name(const char *id);
/* False too for a link whose file has changed since it was made. */
bool stored_name_exists(int folder, const char *name);

/* What a build's files hold between them. */
unsigned stored_contents(int folder, enum file_origin origins, const char *id);
/* Sets the build-id of the dwz file that its DWARF needs, if that is not there either. */
bool stored_lacks_supplement(int folder, const char *id, build_id_string supplement);

/* The smallest file with the code, or the one with the most names; -1 if there is none. */
int stored_open(int folder, enum inquest_artifact artifact, const char *id);
