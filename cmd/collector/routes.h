/* Which path is served by what, and to whom. */
#pragma once

#include "cmd/collector/access.h"

struct route {
    const char *path;
    size_t hex_digits; /* that follow the path */
    enum right right;
    bool is_page;
    void (*serve)(struct request *request);
};

/* Sets the request's route, or fails it. No body has been read yet. */
bool route_choose(struct request *request, const char *method, const char *path);
