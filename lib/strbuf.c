#include "lib/strbuf.h"

#include <stdio.h>
#include <string.h>

char *strbuf_reserve(struct strbuf *buffer, size_t extra)
{
    if (!buffer->data || extra >= buffer->capacity - buffer->length) {
        size_t wanted;
        if (__builtin_add_overflow(buffer->length + 64, extra, &wanted))
            out_of_memory();
        buffer->capacity = wanted > 2 * buffer->capacity ? wanted : 2 * buffer->capacity;
        buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void strbuf_append(struct strbuf *buffer, const void *bytes, size_t length)
{
    char *room = strbuf_reserve(buffer, length);
    if (length)
        memcpy(room, bytes, length);
    room[length] = '\0';
    buffer->length += length;
}

void strbuf_puts(struct strbuf *buffer, const char *text)
{
    strbuf_append(buffer, text, strlen(text));
}

void strbuf_putc(struct strbuf *buffer, char c)
{
    strbuf_append(buffer, &c, 1);
}

void strbuf_vprintf(struct strbuf *buffer, const char *format, va_list args)
{
    size_t wanted = 0;
    for (;;) {
        char *room = strbuf_reserve(buffer, wanted);
        va_list copy;
        va_copy(copy, args);
        int length = vsnprintf(room, buffer->capacity - buffer->length, format, copy);
        va_end(copy);
        if (length < 0)
            out_of_memory();
        wanted = (size_t)length;
        if (wanted < buffer->capacity - buffer->length)
            break;
    }
    buffer->length += wanted;
}

void strbuf_printf(struct strbuf *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strbuf_vprintf(buffer, format, args);
    va_end(args);
}

void strbuf_put_varint(struct strbuf *buffer, uint64_t value)
{
    char *at = strbuf_reserve(buffer, (64 + 6) / 7);
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    *at = '\0';
    buffer->length = (size_t)(at - buffer->data);
}

void strbuf_clear(struct strbuf *buffer)
{
    buffer->length = 0;
    if (buffer->data)
        buffer->data[0] = '\0';
}

const char *strbuf_text(const struct strbuf *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *strbuf_take(struct strbuf *buffer)
{
    char *text = buffer->data ? buffer->data : xstrdup("");
    *buffer = (struct strbuf){0};
    return text;
}

void strbuf_free(struct strbuf *buffer)
{
    free(buffer->data);
    *buffer = (struct strbuf){0};
}
