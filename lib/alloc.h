/* Allocation that cannot fail (running out of memory ends the program with a message and
 * exit 1), scope-bound cleanup, and growable arrays. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at, first) __attribute__((format(printf, at, first)))
#define NEVER_NULL __attribute__((returns_nonnull))

_Noreturn void out_of_memory(void);
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *old, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list args);

/* Run `function(&variable)` when the variable leaves scope. Never `goto` past one. */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(free_pointee)

static inline void free_pointee(void *address)
{
    free(*(void **)address);
}

/* A growable array; `{0}` is empty. Growing moves the items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Returns room for at least `wanted` items. The added room is zeroed. */
NEVER_NULL void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define VEC_RESERVE(vec, wanted)                                                                   \
    do {                                                                                           \
        if ((wanted) > (vec)->capacity || !(vec)->items)                                           \
            (vec)->items =                                                                         \
                vec_grow((vec)->items, &(vec)->capacity, (wanted), sizeof(*(vec)->items));         \
    } while (0)

/* Lengthens the array to `wanted` items if it is shorter; items never used before are zero. */
#define VEC_EXTEND(vec, wanted)                                                                    \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        VEC_RESERVE(vec, wanted_);                                                                 \
        if (wanted_ > (vec)->count)                                                                \
            (vec)->count = wanted_;                                                                \
    } while (0)

#define VEC_PUSH(vec, ...)                                                                         \
    do {                                                                                           \
        VEC_RESERVE(vec, (vec)->count + 1);                                                        \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                \
        (vec)->count++;                                                                            \
    } while (0)

/* `item` points to each element in turn. */
#define VEC_FOREACH(item, vec)                                                                     \
    for (__auto_type item = (vec)->items; /* NOLINT(bugprone-macro-parentheses) */                 \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_SORT(vec, compare)                                                                     \
    do {                                                                                           \
        if ((vec)->count > 1)                                                                      \
            qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare);                     \
    } while (0)

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
