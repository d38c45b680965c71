/* What every request shares. */
#pragma once

#include "report/collector/catalog.h"
#include "report/collector/store.h"
#include "report/upload/token.h"

#include <stdatomic.h>

/* Since the collector started. */
struct counters {
    atomic_ulong outcomes[STORE_FAILED + 1];
    atomic_ulong invalid, unauthorized;
};

struct collector {
    struct store store;
    struct catalog catalog;
    struct token submit_token, read_token; /* both or neither */
    bool lets_anyone_read;                 /* on this host, where there are no tokens */
    size_t max_report;                     /* in bytes, before and after gzip */
    atomic_size_t buffered;                /* by the requests in progress */
    struct counters counters;
};
