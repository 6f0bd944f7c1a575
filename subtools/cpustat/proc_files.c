#include "subtools/cpustat/proc_files.h"

#include <unistd.h>

#include "lib/clock.h"
#include "lib/text.h"

#define TICKS_MASK ((UINT64_C(1) << 58) - 1) /* keeps sums of damaged numbers from overflowing */

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* /proc/interrupts has megabytes of these on a large machine: too many for strtoull. */
static bool take_number(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    while (*at == ' ')
        at++;
    if (!is_digit(*at))
        return false;
    for (*value = 0; is_digit(*at); at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    *cursor = at;
    return true;
}

static const char *next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return *at ? at + 1 : at;
}

void proc_parse_stat(const char *text, struct cpu_ticks *ticks, int cpu_limit, struct cpuset *found)
{
    enum {
        USER,
        NICE,
        SYSTEM,
        IDLE,
        IO_WAIT,
        IRQ,
        SOFT_IRQ,
        STEAL,
        FIELDS
    }; /* guests are in USER */
    *found = (struct cpuset){0};
    for (const char *at = text; *at; at = next_line(at)) {
        if (!text_starts_with(at, "cpu") || !is_digit(at[3]))
            continue;
        at += 3;
        uint64_t cpu, value;
        if (!take_number(&at, &cpu) || cpu >= (uint64_t)cpu_limit)
            continue;
        int64_t field[FIELDS];
        size_t count = 0;
        while (count < FIELDS && take_number(&at, &value))
            field[count++] = (int64_t)(value & TICKS_MASK);
        if (count < FIELDS)
            continue;
        ticks[cpu] = (struct cpu_ticks){
            .busy = field[USER] + field[NICE] + field[SYSTEM] + field[IRQ] + field[SOFT_IRQ],
            .idle = field[IDLE] + field[IO_WAIT],
            .steal = field[STEAL],
        };
        cpuset_add(found, (int)cpu);
    }
}

void proc_parse_run_times(const char *text, const struct cpuset *possible, struct cpu_ticks *ticks,
                          int cpu_limit)
{
    double steps_per_ns = (double)sysconf(_SC_CLK_TCK) / NS_PER_SECOND;
    uint64_t ns;
    CPUSET_FOREACH (cpu, possible)
        if (cpu < cpu_limit && take_number(&text, &ns))
            ticks[cpu].ran = (double)ns * steps_per_ns;
}

/* Offline CPUs have no column, so the header says which is whose. */
static size_t parse_header(const char *at, int *cpus, int cpu_limit)
{
    size_t count = 0;
    while (count < CPUSET_LIMIT) {
        uint64_t cpu;
        at += strspn(at, " ");
        if (!text_starts_with(at, "CPU"))
            break;
        at += 3;
        if (!take_number(&at, &cpu))
            break;
        cpus[count++] = cpu < (uint64_t)cpu_limit ? (int)cpu : -1;
    }
    return count;
}

/* These rows have one count for the whole machine. */
static bool is_error_row(const char *label)
{
    return text_starts_with(label, "ERR:") || text_starts_with(label, "MIS:") ||
           text_starts_with(label, "Err:");
}

void proc_parse_interrupts(const char *text, uint32_t *sums, int cpu_limit, struct cpuset *found)
{
    int cpus[CPUSET_LIMIT];
    size_t columns = parse_header(text, cpus, cpu_limit);
    *found = (struct cpuset){0};
    for (size_t i = 0; i < columns; i++) {
        if (cpus[i] >= 0) {
            cpuset_add(found, cpus[i]);
            sums[cpus[i]] = 0;
        }
    }
    for (const char *at = next_line(text); *at; at = next_line(at)) {
        at += strspn(at, " ");
        if (is_error_row(at))
            continue;
        at += strcspn(at, ":\n");
        if (*at != ':')
            continue;
        at++;
        uint64_t count;
        for (size_t i = 0; i < columns && take_number(&at, &count); i++)
            if (cpus[i] >= 0)
                sums[cpus[i]] += (uint32_t)count;
    }
}
