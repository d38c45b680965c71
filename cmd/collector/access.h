/* Who may do what. */
#pragma once

#include "cmd/collector/request.h"

enum right {
    RIGHT_NONE,
    RIGHT_READ_COUNTS,
    RIGHT_READ,
    RIGHT_SUBMIT,
    RIGHT_SEND_SYMBOLS,
    RIGHT_CHANGE
};

/* Fails the request if it lacks the right, or another site may be behind it. */
bool access_check(struct request *request, enum right right);

/* Should a page offer forms? With an admin token, the browser asks for it when one is sent. */
bool access_offers_changes(const struct request *request);
