/* C++ names as HTML: shortened as in a terminal, and opening to show the whole. */
#pragma once

#include "report/frame.h"

#include <stdio.h>

/* With the marks of how the frame was found. */
void html_write_function(FILE *out, const struct frame *frame);
/* A crash's last words, which may start with the type of an exception. Nothing for NULL. */
void html_write_message(FILE *out, const char *message, json_object *crash);
