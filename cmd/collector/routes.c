#include "cmd/collector/routes.h"

#include "cmd/collector/intake.h"
#include "cmd/collector/monitoring.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/collector/read_requests.h"
#include "cmd/upload/protocol.h"
#include "lib/base/array.h"

#include <string.h>

static void serve_style(struct request *request)
{
    layout_write_style(request_reply(request, MHD_HTTP_OK, "text/css; charset=utf-8"));
}

static void serve_icon(struct request *request)
{
    layout_write_icon(request_reply(request, MHD_HTTP_OK, "image/svg+xml"));
}

static const struct route routes[] = {
    {REPORTS_PATH, 0, RIGHT_SUBMIT, false, intake_receive},
    {REPORTS_PATH "/", ID_LENGTH, RIGHT_READ, false, serve_report},
    {"/api/v1/groups", 0, RIGHT_READ, false, serve_group_list},
    {"/api/v1/groups/", HASH_LENGTH, RIGHT_READ, false, serve_group},
    {"/", 0, RIGHT_READ, true, serve_group_list},
    {"/groups/", HASH_LENGTH, RIGHT_READ, true, serve_group},
    {"/reports/", ID_LENGTH, RIGHT_READ, true, serve_report},
    {STYLE_URL, 0, RIGHT_NONE, false, serve_style},
    {"/favicon.ico", 0, RIGHT_NONE, false, serve_icon},
    {"/healthz", 0, RIGHT_NONE, false, monitoring_health},
    {"/metrics", 0, RIGHT_READ_COUNTS, false, monitoring_metrics},
};

static const struct route *find(const char *path)
{
    for (const struct route *route = routes; route < routes + LENGTH(routes); route++)
        if (strncmp(path, route->path, strlen(route->path)) == 0 &&
            is_hex(path + strlen(route->path), route->hex_digits))
            return route;
    return NULL;
}

bool route_choose(struct request *request, const char *method, const char *path)
{
    const struct route *route = find(path);
    bool is_get = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;

    request->route = route;
    request->wants_page = is_get && (route ? route->is_page : strncmp(path, "/api/", 5) != 0);
    if (!access_check(request, route ? route->right : RIGHT_NONE))
        return false;
    if (!route)
        return request_fail(request, MHD_HTTP_NOT_FOUND, "there is nothing at this address");

    bool submits = route->right == RIGHT_SUBMIT;
    if (submits ? strcmp(method, "POST") != 0 : !is_get) {
        request_set_header(request, "Allow", submits ? "POST" : "GET, HEAD");
        return request_fail(request, MHD_HTTP_METHOD_NOT_ALLOWED, "this address takes %s",
                            submits ? "POST" : "GET; reports are POSTed to " REPORTS_PATH);
    }
    memcpy(request->hash_or_id, path + strlen(route->path), route->hex_digits);
    return !submits || intake_admit(request);
}
