/* A bug's title, such as "null-dereference in price_of". It is not part of the hash. */
#pragma once

#include "report/signature_chain.h"

/* `chain` is the one that the report's hash was made from. */
void signature_set_title(json_object *signature, json_object *report, const char *cause,
                         const struct chain *chain);
