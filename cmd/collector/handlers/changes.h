/* The requests that change or delete something: the API's, and the forms of the pages. */
#pragma once

#include "cmd/collector/http/request.h"

/* Checks the headers of a request that has a body. */
bool change_check_headers(struct request *request);

/* Takes `state`, `note` and `merged_into`. */
void change_group(struct request *request);
/* Deletes the report that the path names, or else all reports of the parameter `host`. */
void delete_reports(struct request *request);
