/* Puts inquest-examine in the sandbox that its request describes; see examiner_request.h. */
#pragma once

#include "cmd/hook/container/file_server.h"
#include "report/json_value.h"

/* What the analysis can reach from inside. It lasts as long as the process. */
struct examine_sandbox {
    int trace;                  /* see trace.h */
    int server;                 /* of the process's own files, or -1 if they are the host's */
    fd_list deleted_files;      /* those that were deleted while they were mapped */
    ARRAY(const char *) search; /* ends with NULL */
};

/* Root chose the request's files and folders. Those that the analysis's user may not read are left
 * out. */
bool examine_sandbox_enter(struct examine_sandbox *self, json_object *request,
                           struct inquest_error *error);
