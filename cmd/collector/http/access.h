/* Who may do what. */
#pragma once

#include "cmd/collector/http/request.h"

enum right {
    RIGHT_NONE,
    RIGHT_READ_COUNTS,
    RIGHT_READ,
    RIGHT_SUBMIT,
    RIGHT_SEND_SYMBOLS,
    RIGHT_CHANGE
};

/* Fails the request if it lacks the right, or if another web site may have made the browser send
 * it. */
bool access_check(struct request *request, enum right right);

/* For a page's forms. The browser asks for the admin token when the first of them is sent. */
enum change_access { CHANGES_NONE, CHANGES_AFTER_SIGN_IN, CHANGES_ALLOWED };
enum change_access access_to_changes(const struct request *request);
