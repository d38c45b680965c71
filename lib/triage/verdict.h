/* Why the process ended. */
#pragma once

#include "lib/frames/model.h"

/* It lives as long as the model. NULL when out of memory. */
const struct inquest_verdict *verdict_create(struct frame_model *model,
                                             const struct inquest_info *info);
