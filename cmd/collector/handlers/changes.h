/* The requests that change or delete something: the API's, and the forms of the pages. */
#pragma once

#include "cmd/collector/http/request.h"

/* Checks the headers of a request that has a body. */
bool change_admit(struct request *request);

/* Takes `state`, `note` and `merged_into`. */
void change_group(struct request *request);
/* The one that the path names, or else all those of the parameter `host`. */
void delete_reports(struct request *request);
