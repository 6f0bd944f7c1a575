/* A list of owned strings. `{0}` is empty; after any addition `items` ends in a NULL, so it
 * serves as an argv. */
#pragma once

#include <stdbool.h>

#include "lib/alloc.h"

struct strlist {
    char **items;
    size_t count, capacity;
};

void strlist_add(struct strlist *list, const char *text);
PRINTF_LIKE(2, 3) void strlist_addf(struct strlist *list, const char *format, ...);
void strlist_extend(struct strlist *list, const struct strlist *more);
bool strlist_contains(const struct strlist *list, const char *text);

/* Adds the items of "a, b,,a" that the list lacks: here a and b. Commas and blanks separate,
 * except between the slashes of an event such as "cpu/event=1,umask=2/". */
void strlist_add_items(struct strlist *list, const char *text);

/* Adds the words of `text` as a shell splits them, with quotes and backslashes but no
 * expansion. False when a quote is left open. */
bool strlist_add_words(struct strlist *list, const char *text);

NEVER_NULL char *strlist_join(const struct strlist *list, const char *separator);

/* The words as a command line that a shell would split back into them. */
NEVER_NULL char *strlist_join_quoted(const struct strlist *list);

/* Sorts with numbers in their natural order: cpu2 before cpu10. */
void strlist_sort(struct strlist *list);
void strlist_free(struct strlist *list);
