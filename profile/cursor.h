/* The one way that binary input is read. Reading past the end yields zeros and sets `overrun`,
 * which sticks, so a parser checks once, after its last field. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t length)
{
    return (struct cursor){.at = bytes, .left = length};
}

/* The next `count` items of `size` bytes, which may be unaligned; NULL when they are not there. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t count, size_t size)
{
    size_t length;
    if (__builtin_mul_overflow(count, size, &length) || length > cursor->left) {
        cursor->left = 0;
        cursor->overrun = true;
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    if (length) {
        cursor->at += length;
        cursor->left -= length;
    }
    return bytes;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t length)
{
    cursor_take(cursor, length, 1);
}

/* A cursor over the next `length` bytes. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t length)
{
    const void *bytes = cursor_take(cursor, length, 1);
    return (struct cursor){.at = bytes, .left = bytes ? length : 0, .overrun = cursor->overrun};
}

static inline void cursor_copy(struct cursor *cursor, void *into, size_t length)
{
    const void *bytes = cursor_take(cursor, length, 1);
    if (bytes)
        memcpy(into, bytes, length);
    else
        memset(into, 0, length);
}

/* These two are in this machine's byte order. */
static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value;
    cursor_copy(cursor, &value, sizeof(value));
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;
    cursor_copy(cursor, &value, sizeof(value));
    return value;
}

/* LEB128: seven bits a byte, the lowest first. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
        uint8_t byte = *cursor->at++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->left = 0;
    cursor->overrun = true;
    return 0;
}

/* A string that ends in a NUL; "" when it does not. */
static inline const char *cursor_text(struct cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    const char *text = cursor_take(cursor, length + 1, 1);
    return text ? text : "";
}
