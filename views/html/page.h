/* Puts the page together from the files in views/assets/page/. */
#pragma once

#include "lib/writer.h"

struct page_parts {
    const char *title;
    const char *plain;            /* shown where scripts are blocked */
    const char *report, *profile; /* from pack_encode() */
};

/* The title and the plain text are printable, apart from line ends. */
void page_write(const struct page_parts *parts, struct writer *output);
