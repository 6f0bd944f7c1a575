/* Doubles as short decimals, without the cost of printf. */
#pragma once

#include <stdint.h>

#define DECIMAL_ROOM 32 /* bytes that either writer may touch */

extern const double decimal_powers[23];

/* `value` times 10^`exponent` (-22 to 22), rounded once. */
static inline double decimal_shift(double value, int exponent)
{
    return exponent < 0 ? value / decimal_powers[-exponent] : value * decimal_powers[exponent];
}

/* Rounds a quotient to nine significant digits, more than its times can vouch for. */
double decimal_round(double value);

/* Both return the end of what they wrote, and add no NUL. A value reads back as the same double. */
char *decimal_write_integer(char *out, uint64_t value);
char *decimal_write(char *out, double value);
