/* Which path is served by what, and to whom. */
#pragma once

#include "cmd/collector/http/access.h"

#define ANY_TEXT SIZE_MAX

struct route {
    const char *method; /* GET stands for HEAD too */
    const char *path;
    size_t hex_digits; /* that follow the path; or ANY_TEXT */
    enum right right;
    bool is_page;
    void (*serve)(struct request *request);
    /* Only a route that has this reads a body. It checks the headers first, and may fail. */
    bool (*check_headers)(struct request *request);
};

/* Sets the request's route, or fails it. No body has been read yet. */
bool route_choose(struct request *request, const char *method, const char *path);
