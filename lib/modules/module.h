/* What was loaded where, and the process's memory as the core and those files give it together. */
#pragma once

#include "lib/files/image.h"
#include "lib/process/snapshot.h"

struct module {
    struct inquest_module info;
    /* Its names, of which `info.path` is one. Each is NULL if the core does not give it. */
    const char *mapped_path; /* the kernel's, from NT_FILE */
    const char *loaded_path; /* the one that it was loaded by, from the link map or AT_EXECFN */
    const struct file_mapping *mapping; /* the NT_FILE entry that gave `mapped_path` */
    bool is_program, is_vdso;
    bool bias_known;
    uint64_t bias;            /* run-time address less link-time address */
    struct elf_layout layout; /* from its dumped header, else from its file; may be empty */
    bool header_dumped;
    uint64_t first_offset;   /* in the mapped file, of `info.start` */
    uint64_t dynamic;        /* where the link map says that its dynamic section is, or 0 */
    struct module *around;   /* the kernel may put one module in a gap between another's segments */
    struct module *original; /* if this is part of that one's code, mapped a second time */
    bool sought;
    struct image *image;
    struct image *peeked_image;
};

struct module_map {
    struct arena arena;
    struct snapshot *snapshot;
    struct finder *finder;
    struct image_set *images;
    ARRAY(struct module *) modules; /* by address; apart, or one within another */
    struct module *program;         /* NULL if unknown */
    bool link_map_exhausted;        /* it has no more names to give */
};

void module_map_init(struct module_map *map, struct snapshot *snapshot, struct finder *finder,
                     struct image_set *images);
void module_map_deinit(struct module_map *map);

struct module *module_map_find(const struct module_map *map, uint64_t address);

/* The module's files, sought and checked against the core on first use; NULL if none fit, or if
 * `module` is NULL. With an image, the bias is known. */
struct image *module_image(struct module_map *map, struct module *module);
/* The symbol that holds a run-time address in the module, which may be NULL. */
struct symbol;
bool module_symbol_at(struct module_map *map, struct module *module, uint64_t address,
                      struct symbol *symbol);
/* The run-time address of a variable; 0 if the module's files do not name it. */
uint64_t module_variable(struct module_map *map, struct module *module, const char *name);
/* The same for what the module exports, and far quicker. */
uint64_t module_export(struct module_map *map, struct module *module, const char *name);

/* For a look at a module that the report may not need: the module stays as it is, and nothing is
 * said of missing files. The image may have none. */
struct image *module_peek_image(struct module_map *map, struct module *module);

/* Returns how many bytes from `address` on were dumped or are read-only parts of a module's file.
 */
size_t memory_read(struct module_map *map, uint64_t address, void *buffer, size_t size);
bool memory_word(struct module_map *map, uint64_t address, uint64_t *word);
/* Of up to eight bytes; 0 if they cannot be read. */
uint64_t memory_number(struct module_map *map, uint64_t address, size_t size);
/* A terminated string of at most `size` - 1 bytes. */
bool memory_string(struct module_map *map, uint64_t address, char *text, size_t size);
/* True also where the core does not say, but a file was mapped. */
bool memory_is_executable(struct module_map *map, uint64_t address);
