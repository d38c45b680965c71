/* Names ELF files that are not the cores of Linux processes on a supported architecture. */
#pragma once

#include "lib/base/error.h"
#include "lib/process/elf_header.h"
#include "notes/note.h"

/* These two set the error, and return false. */
bool foreign_header(const struct elf_header *header, struct inquest_error *error);
bool foreign_kernel(struct inquest_error *error);

/* True, with the error set, if only a kernel's dump or another system's has such a note. */
bool foreign_note(const struct note *note, struct inquest_error *error);
