/* Text for SVG and HTML. */
#pragma once

#include "lib/writer.h"

/* Writes printable text so that it stays text in an element or a quoted attribute. */
void write_escaped(struct writer *output, const char *text, size_t length);
