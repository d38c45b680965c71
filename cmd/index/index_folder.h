/* Decides when a debug file gets an index, and has inquest-index make it in the background.
 *
 * The folder has NAME.inquest-index for a file that has one, and NAME.inquest-met, with a byte for
 * each analysis that has lacked it, for one that has none yet. Nothing here parses a debug file or
 * reports a failure: without an index, an analysis only takes longer. */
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

/* Forks a process that nobody waits for, at a low priority, with no terminal and with no
 * descriptor but `input`, which becomes its standard input. True only in that process. */
bool index_detach(int input);
/* In that process: becomes inquest-index, for the file on its standard input. */
_Noreturn void index_execute_maker(const struct index_folder *folder);

/* All three. */
void index_note_meeting(const struct index_folder *folder, int file);

/* The two files that the folder may have for one debug file. */
struct index_paths {
    struct file_stamp stamp;
    char index[PATH_MAX], meetings[PATH_MAX];
};

bool index_paths_init(struct index_paths *paths, const char *folder, int file);

/* Deletes what has gone unused the longest, until the folder is within its limit. */
void index_folder_trim(const struct index_folder *folder);
