/* A growable byte buffer. `{0}` is empty; after any append, `data` ends in a NUL. */
#pragma once

#include <stdint.h>

#include "lib/alloc.h"

struct strbuf {
    char *data;
    size_t length, capacity;
};

/* Makes room for `extra` more bytes and a NUL, and returns where they go. */
NEVER_NULL char *strbuf_reserve(struct strbuf *buffer, size_t extra);
void strbuf_append(struct strbuf *buffer, const void *bytes, size_t length);
void strbuf_puts(struct strbuf *buffer, const char *text);
void strbuf_putc(struct strbuf *buffer, char c);
PRINTF_LIKE(2, 3) void strbuf_printf(struct strbuf *buffer, const char *format, ...);
PRINTF_LIKE(2, 0) void strbuf_vprintf(struct strbuf *buffer, const char *format, va_list args);

/* Seven bits a byte, lowest first, as in protocol buffers. */
void strbuf_put_varint(struct strbuf *buffer, uint64_t value);
void strbuf_clear(struct strbuf *buffer);

/* The contents, "" when empty. */
NEVER_NULL const char *strbuf_text(const struct strbuf *buffer);

/* Hands the contents to the caller, who frees them, and leaves the buffer empty. */
NEVER_NULL char *strbuf_take(struct strbuf *buffer);
void strbuf_free(struct strbuf *buffer);
