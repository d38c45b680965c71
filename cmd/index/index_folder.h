/* Decides when a debug file gets an index, and has inquest-index make it in the background.
 *
 * For a debug file, the folder has NAME.inquest-met, with a byte for each analysis that has lacked
 * its index, and later NAME.inquest-index. Nothing here parses a debug file or reports a failure:
 * without an index, an analysis only takes longer. */
#pragma once

#include "lib/elf/elf_file.h"

#include <limits.h>

#define MEETINGS_SUFFIX ".inquest-met"

enum { DEFAULT_INDEX_MIB = 4096, MAX_INDEX_MIB = 1000000 };

struct index_folder {
    const char *path;
    unsigned limit_mib; /* with 0, no index is made */
    bool is_shared;     /* every user may read the indexes, but not list them */
};

/* Notes that an analysis has lacked the index of this open file. True if it now pays to make one.
 */
bool index_count_meeting(const struct index_folder *folder, int file);

/* As fork(), but the child has no descriptor of ours except `input`, as its standard input. */
pid_t index_fork(int input);
/* In that child: becomes inquest-index, for the file on its standard input. That exits as soon as
 * its work can go on in the background. */
_Noreturn void index_execute_maker(const struct index_folder *folder);

/* Counts the meeting, and starts the maker if that pays. */
void index_note_meeting(const struct index_folder *folder, int file);

/* The two files that the folder may have for one debug file. */
struct index_paths {
    struct file_stamp stamp;
    char index[PATH_MAX], meetings[PATH_MAX];
};

bool index_paths_init(struct index_paths *paths, const char *folder, int file);

/* Deletes what has gone unused the longest, until the folder is within its limit. */
void index_folder_trim(const struct index_folder *folder);
