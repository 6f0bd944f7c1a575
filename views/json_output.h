/* JSON for the views that offer it. */
#pragma once

#include <jansson.h>

#include "lib/writer.h"

/* Writes the value and a newline, and releases it. */
void json_output_write(json_t *value, struct writer *output);
