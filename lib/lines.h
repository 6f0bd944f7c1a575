/* Splits text into lines, however people saved it: LF, CRLF or CR line ends; UTF-8 with or
 * without a byte order mark; UTF-16 with one. No-break spaces, as pasted from web pages, become
 * spaces. Lines come out as UTF-8, without allocating for each. */
#pragma once

#include "lib/reader.h"

#define LINES_LIMIT (4u << 20) /* bytes in one line */

struct line {
    char *text; /* ends in a NUL, may be changed, and is valid until the next call */
    size_t length;
    size_t number;   /* from 1 */
    bool terminated; /* false for a last line without a line end, which may have been cut */
};

struct lines;

/* Borrows the reader. */
struct lines *lines_new(struct reader *reader);

/* False at the end, and after an error (logged), which lines_failed() tells apart. */
bool lines_next(struct lines *lines, struct line *line);
bool lines_failed(const struct lines *lines);
void lines_delete(struct lines *lines);
