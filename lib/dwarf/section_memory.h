/* How the sections that must be inflated are held: in part to save memory, or whole and in huge
 * pages to save time. Call these before anything is inflated. */
#pragma once

#include "lib/dwarf/dwarf_data.h"

/* Huge pages are quicker to fill, but finding one free can take milliseconds. */
enum { WORTH_HUGE_PAGES = 12 << 20 };

/* For line programs and location lists. Which of them are wanted shows only after they have been
 * passed, so each is inflated twice, and only a very large section is sifted. */
void sift_lists(struct lazy_section *lists);
/* For data that is read by unit. */
void dwarf_data_sift(struct dwarf_data *data);

/* For the sections that are not sifted. */
void dwarf_data_use_huge_pages(const struct dwarf_data *data);
