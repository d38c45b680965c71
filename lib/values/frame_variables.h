/* A frame's arguments and locals, as the library gives them out. */
#pragma once

#include "lib/frames/model.h"

/* As inquest_frame_variables(). */
const struct inquest_variable *frame_describe_variables(struct frame_model *model,
                                                        const struct inquest_named_frame *frame);
