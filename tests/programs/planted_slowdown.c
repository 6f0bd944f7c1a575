/* Usage: planted_slowdown MS. Spends 400 ms of CPU time in `unchanged_large`, 100 ms in
 * `unchanged_small` and MS in `planted`. Counting CPU time makes that hold on a busy machine. */
#include <stdlib.h>
#include <time.h>

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define BURNER(name)                                                                               \
    __attribute__((noinline)) static void name(double ms)                                          \
    {                                                                                              \
        for (double end = cpu_ms() + ms; cpu_ms() < end;)                                          \
            for (volatile int i = 0; i < 200000; i++)                                              \
                continue;                                                                          \
    }

BURNER(unchanged_large)
BURNER(unchanged_small)
BURNER(planted)

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    unchanged_large(400);
    unchanged_small(100);
    planted(strtod(argv[1], NULL));
    return 0;
}
