#include "metrics/decimal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define QUOTIENT_DIGITS 9
#define EXACT_DIGITS 15
#define MOST_PLACES 18

const double decimal_powers[23] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* How many places after the point give `size` that many significant digits. */
static int places_for(double size, int digits)
{
    int places = digits - 1;
    while (places > 0 && size * decimal_powers[places] >= decimal_powers[digits])
        places--;
    while (places < MOST_PLACES && size * decimal_powers[places] < decimal_powers[digits - 1])
        places++;
    return places;
}

static int64_t scale_to_integer(double size, int places)
{
    return (int64_t)(size * decimal_powers[places] +
                     0.5); /* NOLINT(bugprone-incorrect-roundings) */
}

double decimal_round(double value)
{
    double size = fabs(value);
    if (size == 0 || !(size < decimal_powers[EXACT_DIGITS]))
        return value;
    int places = places_for(size, QUOTIENT_DIGITS);
    return copysign((double)scale_to_integer(size, places) / decimal_powers[places], value);
}

/* Writes `digits` with a point before the last `places` of them, backwards into a buffer whose
 * whole size is then copied: a fixed copy is cheaper than counting digits first. */
static inline char *write_fixed(char *out, uint64_t digits, int places)
{
    char buffer[2 * DECIMAL_ROOM] = {0};
    char *end = buffer + DECIMAL_ROOM, *at = end;
    if (places) {
        for (; places; places--, digits /= 10)
            *--at = (char)('0' + digits % 10);
        *--at = '.';
    }
    do
        *--at = (char)('0' + digits % 10);
    while (digits /= 10);
    memcpy(out, at, DECIMAL_ROOM - 8);
    return out + (end - at);
}

char *decimal_write_integer(char *out, uint64_t value)
{
    return write_fixed(out, value, 0);
}

/* NULL when that many places cannot hold `size` exactly. */
static inline char *write_exactly(char *out, double size, int places)
{
    int64_t digits = scale_to_integer(size, places);
    if ((double)digits / decimal_powers[places] != size)
        return NULL;
    for (; places && digits % 10 == 0; places--)
        digits /= 10;
    return write_fixed(out, (uint64_t)digits, places);
}

char *decimal_write(char *out, double value)
{
    if (value < 0)
        *out++ = '-';
    double size = fabs(value);
    char *end = NULL;
    if (size < decimal_powers[EXACT_DIGITS]) {
        if (size == (double)(int64_t)size)
            return write_fixed(out, (uint64_t)size, 0);
        if (size < 1e9)
            end = write_exactly(out, size, 4);
        if (!end)
            end = write_exactly(out, size, places_for(size, QUOTIENT_DIGITS));
        if (!end)
            end = write_exactly(out, size, places_for(size, EXACT_DIGITS));
    }
    return end ? end : out + snprintf(out, DECIMAL_ROOM - 1, "%.17g", size);
}
