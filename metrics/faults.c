#include "metrics/faults.h"

#include "lib/log.h"

#define SHOWN 10

PRINTF_LIKE(3, 0)
static void warn(struct faults *faults, size_t line, const char *format, va_list args)
{
    if (faults->quiet || (line && faults->count++ >= SHOWN))
        return;
    AUTO_FREE char *text = xvasprintf(format, args);
    if (line)
        log_warning("%s: line %zu: %s", faults->name, line, text);
    else
        log_warning("%s: %s", faults->name, text);
}

void faults_loss(struct faults *faults, size_t line, const char *format, ...)
{
    faults->lost = true;
    va_list args;
    va_start(args, format);
    warn(faults, line, format, args);
    va_end(args);
}

void faults_note(struct faults *faults, size_t line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    warn(faults, line, format, args);
    va_end(args);
}

void faults_finish(const struct faults *faults)
{
    if (faults->count > SHOWN)
        log_warning("%s: %zu more such warnings are not shown", faults->name,
                    faults->count - SHOWN);
}
