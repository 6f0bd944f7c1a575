#include "collect/steps.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "lib/log.h"
#include "lib/text.h"

#define DEFAULT_DEADLINE_MS 10000

void step_reached(const char *format, ...)
{
    static atomic_int times_reached;

    va_list args;
    va_start(args, format);
    AUTO_FREE char *name = xvasprintf(format, args);
    va_end(args);
    log_detail("step %s", name);

    const char *wanted = getenv("KERNELTOOLS_KILL_AT");
    if (!wanted || !text_starts_with(wanted, name))
        return;
    const char *rest = wanted + strlen(name);
    int64_t time = 1;
    if ((!*rest || (*rest == '#' && text_to_int(rest + 1, &time))) && ++times_reached == time)
        kill(getpid(), SIGKILL);
}

int step_deadline_ms(void)
{
    const char *text = getenv("KERNELTOOLS_DEADLINE_MS");
    int64_t value;
    bool given = text && text_to_int(text, &value) && value > 0 && value <= INT32_MAX;
    return given ? (int)value : DEFAULT_DEADLINE_MS;
}
