#include "cmd/collector/http/routes.h"

#include "cmd/collector/handlers/changes.h"
#include "cmd/collector/handlers/intake.h"
#include "cmd/collector/handlers/monitoring.h"
#include "cmd/collector/handlers/reads.h"
#include "cmd/collector/names/cores.h"
#include "cmd/collector/names/symbol_requests.h"
#include "cmd/collector/pages/builds.h"
#include "cmd/collector/pages/layout.h"
#include "cmd/upload/protocol.h"
#include "lib/base/array.h"
#include "lib/base/text.h"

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
    {"POST", REPORTS_PATH, 0, RIGHT_SUBMIT, false, intake_receive, intake_check_headers},
    {"GET", REPORTS_PATH "/", ID_LENGTH, RIGHT_READ, false, serve_report},
    {"GET", "/api/v1/groups", 0, RIGHT_READ, false, serve_group_list},
    {"GET", "/api/v1/groups/", HASH_LENGTH, RIGHT_READ, false, serve_group},
    {"GET", "/", 0, RIGHT_READ, true, serve_group_list},
    {"GET", "/groups/", HASH_LENGTH, RIGHT_READ, true, serve_group},
    {"GET", "/reports/", ID_LENGTH, RIGHT_READ, true, serve_report},
    {"PATCH", "/api/v1/groups/", HASH_LENGTH, RIGHT_CHANGE, false, change_group,
     change_check_headers},
    {"DELETE", REPORTS_PATH, 0, RIGHT_CHANGE, false, delete_reports},
    {"DELETE", REPORTS_PATH "/", ID_LENGTH, RIGHT_CHANGE, false, delete_reports},
    {"POST", "/groups/", HASH_LENGTH, RIGHT_CHANGE, true, change_group, change_check_headers},
    {"POST", "/reports", 0, RIGHT_CHANGE, true, delete_reports, change_check_headers},
    {"POST", "/reports/", ID_LENGTH, RIGHT_CHANGE, true, delete_reports, change_check_headers},
    {"GET", SYMBOLS_PATH, ANY_TEXT, RIGHT_SEND_SYMBOLS, false, serve_symbols_held},
    {"PUT", SYMBOLS_PATH, ANY_TEXT, RIGHT_SEND_SYMBOLS, false, symbols_receive,
     symbols_check_headers},
    {"GET", DEBUGINFOD_PATH, ANY_TEXT, RIGHT_READ, false, serve_debuginfod},
    {"GET", "/api/v1/builds", 0, RIGHT_READ, false, serve_missing_builds},
    {"GET", BUILDS_URL, 0, RIGHT_READ, true, serve_missing_builds},
    {"GET", CORES_PATH, ID_LENGTH, RIGHT_READ, false, serve_core},
    {"PUT", CORES_PATH, ID_LENGTH, RIGHT_SUBMIT, false, core_receive, core_check_headers},
    {"GET", STYLE_URL, 0, RIGHT_NONE, false, serve_style},
    {"GET", "/favicon.ico", 0, RIGHT_NONE, false, serve_icon},
    {"GET", "/healthz", 0, RIGHT_NONE, false, monitoring_health},
    {"GET", "/metrics", 0, RIGHT_READ_COUNTS, false, monitoring_metrics},
};

static bool has_path(const struct route *route, const char *path)
{
    return text_starts_with(path, route->path) &&
           (route->hex_digits == ANY_TEXT || is_hex(path + strlen(route->path), route->hex_digits));
}

/* With a `method` of NULL, the path's first route. */
static const struct route *find(const char *method, const char *path)
{
    for (const struct route *route = routes; route < routes + LENGTH(routes); route++)
        if (has_path(route, path) && (!method || strcmp(method, route->method) == 0))
            return route;
    return NULL;
}

static bool refuse_method(struct request *request, const char *path)
{
    char allowed[64] = "";

    for (const struct route *route = routes; route < routes + LENGTH(routes); route++)
        if (has_path(route, path))
            snprintf(allowed + strlen(allowed), sizeof allowed - strlen(allowed), "%s%s%s",
                     *allowed ? ", " : "", route->method,
                     strcmp(route->method, "GET") == 0 ? ", HEAD" : "");
    request_set_header(request, "Allow", allowed);
    return request_fail(request, MHD_HTTP_METHOD_NOT_ALLOWED,
                        "this address takes %s; reports are POSTed to " REPORTS_PATH, allowed);
}

bool route_choose(struct request *request, const char *method, const char *path)
{
    bool is_get = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    const struct route *route = find(is_get ? "GET" : method, path);
    const struct route *nearest = route ?: find(NULL, path);

    request->route = route;
    request->wants_page = route ? route->is_page : is_get && !text_starts_with(path, "/api/");
    if (!access_check(request, nearest ? nearest->right : RIGHT_NONE))
        return false;
    if (!nearest)
        return request_fail(request, MHD_HTTP_NOT_FOUND, "there is nothing at this address");
    if (!route)
        return refuse_method(request, path);
    if (route->hex_digits == ANY_TEXT)
        snprintf(request->rest_of_path, sizeof request->rest_of_path, "%s",
                 path + strlen(route->path));
    else
        memcpy(request->hash_or_id, path + strlen(route->path), route->hex_digits);
    return !route->check_headers || route->check_headers(request);
}
