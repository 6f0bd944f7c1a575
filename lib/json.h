/* Jansson's values from ours. JSON holds only UTF-8 and finite numbers. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "lib/strlist.h"

/* The text as it is if it is UTF-8, and otherwise as json_printable() has it. */
json_t *json_utf8(const char *text);
/* As text_printable() has it; NULL gives "". */
json_t *json_printable(const char *text);
json_t *json_printables(const struct strlist *texts);
/* Null for what was not measured (NAN) or has no bound. */
json_t *json_finite(double value);

/* Sets a member to json_printable(). */
void json_set_text(json_t *object, const char *key, const char *text);
void json_set_int(json_t *object, const char *key, int64_t value);
