/* Small string helpers. The parsers take a whole string, allow blanks around it, log nothing,
 * and leave `*value` alone on failure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "lib/alloc.h"

/* What isspace() takes, for strspn() and its kin. */
#define TEXT_SPACES " \t\r\n\f\v"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);

/* Cuts trailing white space in place and returns the first character that is not white space. */
char *text_trim(char *text);

/* The same, and turns line breaks into spaces, so that a message can quote it on one line. */
char *text_one_line(char *text);

bool text_to_int(const char *text, int64_t *value);    /* decimal */
bool text_to_uint(const char *text, uint64_t *value);  /* decimal */
bool text_to_double(const char *text, double *value);  /* finite */
bool text_to_size(const char *text, uint64_t *bytes);  /* 4096, 256M, 1.5GiB: powers of 1024 */
bool text_to_mhz(const char *text, double *megahertz); /* 2100, 2100MHz, 2.1GHz */

/* The candidate that `word` is most likely a slip for, or NULL when none is near. */
const char *text_nearest(const char *word, const char *const *candidates, size_t count);

/* A copy that is valid UTF-8 and safe in JSON, XML and terminals: invalid bytes and control
 * characters become \xNN. */
NEVER_NULL char *text_printable(const char *bytes);
