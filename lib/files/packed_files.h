/* The ELF files that the application has taken out of archives, by build-id and by name. */
#pragma once

#include "lib/files/finder.h"

/* Offers the query each file with its build-id or name. */
void packed_files_query(struct file_query *query);
