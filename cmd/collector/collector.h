/* What every request shares. */
#pragma once

#include "cmd/collector/database/reader.h"
#include "cmd/collector/database/writer.h"
#include "cmd/collector/names/names.h"
#include "cmd/upload/token.h"

#include <stdatomic.h>

/* Since the collector started. */
struct counters {
    atomic_ulong outcomes[WRITE_FAILED + 1];
    atomic_ulong invalid, unauthorized;
};

struct collector {
    struct database_writer writer;
    struct database_reader reader;
    struct names *names;
    struct token submit_token, read_token; /* both or neither */
    struct token admin_token;              /* only with those */
    struct token symbols_token;            /* likewise; else the submit token sends files */
    bool lets_anyone_read;                 /* on this host, where there are no tokens */
    size_t max_report;                     /* in bytes, before and after gzip */
    atomic_size_t buffered;                /* by the requests in progress */
    struct counters counters;
};
