/* Dies by abseil's raw logging, which its other parts use. */
#include "bugs.h"

#include <absl/base/internal/raw_logging.h>
#include <absl/status/statusor.h>

static absl::StatusOr<int> find_user()
{
    return absl::NotFoundError("no such user");
}

BUG(raw)
{
    if (three)
        ABSL_RAW_LOG(FATAL, "page %d is lost", three);
    three = 0;
}
BUG(raw_check)
{
    ABSL_RAW_CHECK(three == 4, "no pages");
    three = 0;
}
BUG(bad_value)
{
    three = find_user().value();
}
BUG(bad_dereference)
{
    three = *find_user();
}
BUG(ok_as_error)
{
    three = absl::StatusOr<int>(absl::OkStatus()).ok();
}

BUG(error_then_abort)
{
    ABSL_RAW_LOG(ERROR, "Check harmless failed: at all");
    if (three)
        abort();
}

int main(int, char **argv)
{
    RUN(raw);
    RUN(raw_check);
    RUN(bad_value);
    RUN(bad_dereference);
    RUN(ok_as_error);
    RUN(error_then_abort);
    return three;
}
