/* Times and clock readings as integers. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* For times from input, which may be anything. */
static inline int64_t saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (a < 0 ? INT64_MIN : INT64_MAX) : sum;
}

static inline int64_t saturating_multiply(int64_t count, int64_t unit)
{
    int64_t product;
    return __builtin_mul_overflow(count, unit, &product) ? (count < 0 ? INT64_MIN : INT64_MAX)
                                                         : product;
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t clock_epoch_ms(void)
{
    return clock_ns(CLOCK_REALTIME) / NS_PER_MS;
}

/* For deadlines and durations. */
static inline int64_t clock_monotonic_ms(void)
{
    return clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}
