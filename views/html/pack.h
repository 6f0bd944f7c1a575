/* The form in which data goes into the page: JSON, a NUL and binary data, deflated and then in
 * base64, so that no name can end the element that holds it. assets/page/unpack.js reads it, and
 * assets/page/types.js describes the JSON. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "lib/strbuf.h"
#include "lib/strlist.h"

/* Appends to a list of integers, which pack_bytes() then places. */
void pack_integer(struct strbuf *list, uint64_t value);

/* Moves the list to the end of `binary`, and returns its place there. */
json_t *pack_bytes(struct strbuf *binary, struct strbuf *list);

/* Appends values with three significant digits, NAN for a gap, and returns their place. */
json_t *pack_decimals(struct strbuf *binary, const float *values, size_t count);

/* Any bytes as a JSON string; NULL gives "". */
json_t *pack_text(const char *text);
json_t *pack_texts(const struct strlist *texts);

/* Null for what JSON has no number for. */
json_t *pack_number(double value);

/* The caller frees the text. */
NEVER_NULL char *pack_encode(const json_t *json, const struct strbuf *binary);
