#include "lib/runtimes/python/reader.h"
bool python_explain_fatal_error(struct runtime *runtime, struct triage *triage)
{
    return !runtime && !triage;
}
