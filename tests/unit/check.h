/* Assertions for the C tests: a failed one is printed, and main returns check_status(). */
#pragma once

#include <stdio.h>
#include <string.h>

static int check_failures;

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            check_failures++;                                                                      \
        }                                                                                          \
    } while (0)

#define CHECK_TEXT(actual, expected) check_text(actual, expected, __FILE__, __LINE__)

static inline void check_text(const char *actual, const char *expected, const char *file, int line)
{
    if (actual && strcmp(actual, expected) == 0)
        return;
    fprintf(stderr, "%s:%d: expected '%s', got '%s'\n", file, line, expected,
            actual ? actual : "(null)");
    check_failures++;
}

static inline int check_status(void)
{
    return check_failures != 0;
}
