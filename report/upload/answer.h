/* What the server's answer, or the lack of one, means for the report that was just POSTed. */
#pragma once

#include "report/upload/sender.h"

/* 0 if none came. */
long answer_status(const struct sender *sender);
/* No secret is in the attempt's message, even if the server quoted one. */
struct attempt answer_judge(struct sender *sender, CURLcode result);
