/* The layout of pages is that of https://www.sqlite.org/fileformat2.html. */
#include "cmd/collector/bugs/wipe.h"

#include "lib/base/error.h"
#include "lib/base/io.h"

#include <string.h>

enum { FILE_HEADER_SIZE = 100, RESERVED_BYTES_AT = 20, FIRST_FREE_TRUNK_AT = 32, MAX_DEPTH = 32 };
enum { INDEX_INTERIOR = 2, TABLE_INTERIOR = 5, INDEX_LEAF = 10, TABLE_LEAF = 13 };

struct wipe {
    struct database *database;
    /* SQLite's own handle: closing another on the same file would drop its locks. */
    sqlite3_file *file;
    size_t page_size, usable_size;
    int64_t pages_left; /* bounds the walks of a damaged file */
};

struct page {
    int64_t start;
    uint8_t *bytes;
};

static void page_deinit(struct page *page)
{
    free(page->bytes);
}

static bool fail(struct wipe *wipe, const char *why)
{
    if (!wipe->database->failure.kind)
        error_set(&wipe->database->failure, INQUEST_ERROR_SYSTEM, "%s", why);
    return false;
}

static bool read_page(struct wipe *wipe, uint32_t number, struct page *page)
{
    *page = (struct page){(number - 1LL) * (int64_t)wipe->page_size, calloc(1, wipe->page_size)};
    return (!wipe->database->failure.kind && page->bytes && number && wipe->pages_left-- > 0 &&
            wipe->file->pMethods->xRead(wipe->file, page->bytes, (int)wipe->page_size,
                                        page->start) == SQLITE_OK) ||
           fail(wipe, "a page cannot be read");
}

/* Big-endian; 0 beyond the page. */
static uint32_t number_at(const struct wipe *wipe, const struct page *page, size_t at, size_t size)
{
    uint32_t number = 0;

    for (size_t i = 0; i < size && at + size <= wipe->usable_size; i++)
        number = number << 8 | page->bytes[at + i];
    return number;
}

static void zero(struct wipe *wipe, struct page *page, size_t from, size_t to)
{
    uint8_t *bytes = page->bytes + from;

    if (from > to || to > wipe->usable_size) {
        fail(wipe, "a page is damaged");
    } else if (!is_all_zero(bytes, to - from)) {
        memset(bytes, 0, to - from);
        if (wipe->file->pMethods->xWrite(wipe->file, bytes, (int)(to - from),
                                         page->start + (int64_t)from) != SQLITE_OK)
            fail(wipe, "a page cannot be written");
    }
}

static void wipe_tree(struct wipe *wipe, uint32_t number, int depth)
{
    CLEANUP(page_deinit) struct page page = {0};
    size_t header = number == 1 ? FILE_HEADER_SIZE : 0;

    if (!read_page(wipe, number, &page))
        return;

    uint8_t type = page.bytes[header];
    bool is_interior = type == INDEX_INTERIOR || type == TABLE_INTERIOR;
    size_t cells = number_at(wipe, &page, header + 3, 2),
           pointers = header + (is_interior ? 12 : 8);
    if (depth == MAX_DEPTH || !(is_interior || type == INDEX_LEAF || type == TABLE_LEAF)) {
        fail(wipe, "a page is damaged");
        return;
    }
    /* The gap before the cells, and then the chain of free blocks among them. */
    zero(wipe, &page, pointers + 2 * cells, number_at(wipe, &page, header + 5, 2) ?: 65536);
    for (size_t last = 0, block = number_at(wipe, &page, header + 1, 2); block > last;
         last = block, block = number_at(wipe, &page, block, 2))
        zero(wipe, &page, block + 4, block + number_at(wipe, &page, block + 2, 2));
    for (size_t i = 0; is_interior && i <= cells; i++) {
        size_t child = i < cells ? number_at(wipe, &page, pointers + 2 * i, 2) : header + 8;
        wipe_tree(wipe, number_at(wipe, &page, child, 4), depth + 1);
    }
}

/* Returns the next trunk. */
static uint32_t wipe_free_pages(struct wipe *wipe, uint32_t number)
{
    CLEANUP(page_deinit) struct page trunk = {0};

    if (!read_page(wipe, number, &trunk))
        return 0;

    size_t count = number_at(wipe, &trunk, 4, 4);
    zero(wipe, &trunk, 8 + 4 * count, wipe->usable_size);
    for (size_t i = 0; i < count; i++) {
        CLEANUP(page_deinit) struct page leaf = {0};
        if (!read_page(wipe, number_at(wipe, &trunk, 8 + 4 * i, 4), &leaf))
            return 0;
        zero(wipe, &leaf, 0, wipe->usable_size);
    }
    return number_at(wipe, &trunk, 0, 4);
}

static bool on_root(void *wipe, sqlite3_stmt *row)
{
    wipe_tree(wipe, (uint32_t)sqlite3_column_int64(row, 0), 0);
    return true;
}

/* With the write lock held, the file is the whole database if the log is empty. */
static bool is_log_empty(struct database *database)
{
    sqlite3_file *log = NULL;
    sqlite3_int64 size = -1;

    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    return log && log->pMethods && log->pMethods->xFileSize(log, &size) == SQLITE_OK && size == 0;
}

static void wipe_file(struct wipe *wipe)
{
    CLEANUP(page_deinit) struct page first = {0};
    struct database *database = wipe->database;

    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_FILE_POINTER, &wipe->file);
    wipe->page_size = (size_t)database_number(database, "PRAGMA page_size", NULL);
    wipe->pages_left = database_number(database, "PRAGMA page_count", NULL) + 1;
    if (!is_log_empty(database))
        fail(wipe, "another program is reading it");
    if (!read_page(wipe, 1, &first))
        return;
    wipe->usable_size = wipe->page_size - first.bytes[RESERVED_BYTES_AT];
    database_visit(database, "SELECT 1 UNION SELECT rootpage FROM sqlite_schema WHERE rootpage",
                   NULL, on_root, wipe);
    for (uint32_t trunk = number_at(wipe, &first, FIRST_FREE_TRUNK_AT, 4); trunk;)
        trunk = wipe_free_pages(wipe, trunk);
    if (wipe->file->pMethods->xSync(wipe->file, SQLITE_SYNC_NORMAL) != SQLITE_OK)
        fail(wipe, "it cannot be synced");
}

bool wipe_deleted(struct database *database, struct inquest_error *error)
{
    struct wipe wipe = {database};

    if (!database_number(database, "SELECT deletions != wiped FROM totals", NULL) &&
        !database->failure.kind)
        return true;
    sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    database_begin(database);
    wipe_file(&wipe);
    /* The cached pages still have those bytes, and would bring them back. */
    sqlite3_db_release_memory(database->handle);
    database_run(database, "UPDATE totals SET wiped = deletions", NULL);
    return database_end(database, error);
}
