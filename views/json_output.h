/* JSON for the views that offer it. */
#pragma once

#include <jansson.h>

#include "lib/strlist.h"
#include "lib/writer.h"

/* An array of the texts, made printable. */
json_t *json_output_texts(const struct strlist *texts);

/* A number, or null for what was not measured (NAN) or has no bound. */
json_t *json_output_number(double value);

/* Writes the value and a newline, and releases it. */
void json_output_write(json_t *value, struct writer *output);
