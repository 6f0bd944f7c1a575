/* The form in which data goes into the page: JSON, a NUL and binary data, deflated and then in
 * base64, so that no name can end the element that holds it. assets/page/unpack.js reads it, and
 * assets/page/types.js describes the JSON. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "lib/strbuf.h"

/* Moves a list of strbuf_put_varint() to the end of `binary`, and returns its place there. */
json_t *pack_bytes(struct strbuf *binary, struct strbuf *list);

/* Appends values with three significant digits, NAN for a gap, and returns their place. */
json_t *pack_decimals(struct strbuf *binary, const float *values, size_t count);

/* The caller frees the text. */
NEVER_NULL char *pack_encode(const json_t *json, const struct strbuf *binary);
