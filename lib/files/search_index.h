/* The ELF files anywhere under the search folders, by build-id and by name. */
#pragma once

#include "lib/files/finder.h"

/* Offers the query each file with its build-id or name. The first call walks the folders. */
void search_index_query(struct file_query *query);
