/* Recognises images of disks and file systems, whose marks can lie far from their start. */
#pragma once

#include "lib/input/identify.h"

/* For a `format` that is unknown so far. It stays so unless the bytes begin such an image. */
void disk_image_identify(const uint8_t *head, size_t size, struct format *format);
