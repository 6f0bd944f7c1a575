#include "metrics/columns.h"

#include <ctype.h>

#include "lib/strbuf.h"
#include "lib/text.h"

/* clang-format off */
const struct unit unit_level =       {"throughput", "avg",  0,  2, false, 0};
const struct unit unit_percent =     {"percentage", "avg", -2,  2, false, 0};
static const struct unit unit_count = {"throughput", "sum",  0,  0, true,  0};
static const struct unit broadcast = {"throughput", "avg",  0,  0, true,  0};
static const struct unit megahertz = {"throughput", "avg",  0,  0, false, 7999};
static const struct unit gigahertz = {"throughput", "avg",  3,  2, false, 0};
static const struct unit watts =     {"throughput", "sum",  0,  2, false, 0};
static const struct unit joules =    {"throughput", "sum",  0,  2, true,  0};
static const struct unit thousands = {"throughput", "sum",  3,  0, false, 0};
static const struct unit millions =  {"throughput", "sum",  6,  0, false, 0};
static const struct unit celsius =   {"count",      "max",  0,  0, false, 199};
static const struct unit peak =      {"count",      "max",  0,  0, false, 0};
static const struct unit as_printed ={"count",      "avg",  0, -1, false, 0};

static const struct {
    const char *name;
    enum column_role role;
} bookkeeping[] = {
    {"Time_Of_Day_Seconds", ROLE_TIME}, {"usec", ROLE_IGNORED}, {"time", ROLE_DURATION},
    {"CPU", ROLE_CPU}, {"Die", ROLE_DIE}, {"Node", ROLE_NODE}, {"L3", ROLE_OTHER_ID},
    {"Core", ROLE_CORE}, {"core", ROLE_CORE}, {"cor", ROLE_CORE}, {"cr", ROLE_CORE},
    {"Package", ROLE_PACKAGE}, {"pkg", ROLE_PACKAGE}, {"pk", ROLE_PACKAGE},
    {"Module", ROLE_OTHER_ID}, {"APIC", ROLE_OTHER_ID}, {"X2APIC", ROLE_OTHER_ID},
};

/* Without a type, the general rule names it. Core power is per core on AMD and per package on
 * Intel, so the table decides. */
static const struct named_column {
    const char *names[3];
    enum scope scope;
    const struct unit *unit;
    const char *type, *system_type;
} named[] = {
    {{"Avg_MHz"},               SCOPE_CPU, &megahertz, "cpu-freq-avg-mhz", "cpu-freq-avg-mhz"},
    {{"Busy%", "%Busy", "%c0"}, SCOPE_CPU, &unit_percent, "cpu-busy-pct", "cpu-busy-pct"},
    {{"Steal%"},                SCOPE_CPU, &unit_percent, "cpu-steal-pct", NULL},
    {{"Bzy_MHz"},               SCOPE_CPU, &megahertz, "cpu-busy-freq-mhz", NULL},
    {{"GHz"},                   SCOPE_CPU, &gigahertz, "cpu-busy-freq-mhz", NULL},
    {{"TSC_MHz"},               SCOPE_CPU, &megahertz, "tsc-freq-mhz", NULL},
    {{"TSC"},                   SCOPE_CPU, &gigahertz, "tsc-freq-mhz", NULL},
    {{"IPC"},                   SCOPE_CPU, &unit_level, "ipc", NULL},
    {{"IRQ"},                   SCOPE_CPU, &unit_count, "irq-sec", NULL},
    {{"NMI"},                   SCOPE_CPU, &unit_count, "nmi-sec", NULL},
    {{"SMI"},                   SCOPE_CPU, &broadcast, "smi-sec", NULL},
    {{"LLCkRPS"},               SCOPE_CPU, &thousands, "llc-references-sec", NULL},
    {{"LLCMRPS"},               SCOPE_CPU, &millions, "llc-references-sec", NULL},
    {{"L2MRPS"},                SCOPE_CPU, &millions, "l2-references-sec", NULL},
    {{"LLC%hit", "L2%hit"},     SCOPE_CPU, &unit_percent, NULL, NULL},
    {{"CPU%c1", "%c1"},         SCOPE_CPU, &unit_percent, "cpu-c1-pct", NULL},
    {{"CPU%c1e"},               SCOPE_CPU, &unit_percent, NULL, NULL},
    {{"Mod%c6"},                SCOPE_CORE, &unit_percent, NULL, NULL},
    {{"CoreTmp", "CTMP"},       SCOPE_CORE, &celsius, "core-temp-celsius", NULL},
    {{"CoreThr"},               SCOPE_CORE, &peak, "core-throttle-count", NULL},
    {{"CorWatt", "Cor_W"},      SCOPE_UNKNOWN, &watts, "core-power-watt", NULL},
    {{"Cor_J"},                 SCOPE_UNKNOWN, &joules, "core-power-watt", NULL},
    {{"PkgTmp", "PTMP"},        SCOPE_PACKAGE, &celsius, "package-temp-celsius", NULL},
    {{"GFX%rc6", "SAM%mc6", "Die%c6"},  SCOPE_PACKAGE, &unit_percent, NULL, NULL},
    {{"Totl%C0", "Any%C0", "GFX%C0"},   SCOPE_PACKAGE, &unit_percent, NULL, NULL},
    {{"CPUGFX%", "CPU%LPI", "SYS%LPI"}, SCOPE_PACKAGE, &unit_percent, NULL, NULL},
    {{"GFXMHz"},                SCOPE_PACKAGE, &megahertz, "gfx-freq-mhz", NULL},
    {{"GFXAMHz"},               SCOPE_PACKAGE, &megahertz, "gfx-actual-freq-mhz", NULL},
    {{"SAMMHz"},                SCOPE_PACKAGE, &megahertz, "sam-freq-mhz", NULL},
    {{"SAMAMHz"},               SCOPE_PACKAGE, &megahertz, "sam-actual-freq-mhz", NULL},
    {{"UncMHz"},                SCOPE_PACKAGE, &megahertz, "uncore-freq-mhz", NULL},
    {{"PkgWatt", "Pkg_W"},      SCOPE_PACKAGE, &watts, "socket-power-watt", "package-power-watt"},
    {{"Pkg_J"},                 SCOPE_PACKAGE, &joules, "socket-power-watt", "package-power-watt"},
    {{"GFXWatt", "GFX_W"},      SCOPE_PACKAGE, &watts, "gfx-power-watt", NULL},
    {{"GFX_J"},                 SCOPE_PACKAGE, &joules, "gfx-power-watt", NULL},
    {{"RAMWatt", "RAM_W"},      SCOPE_PACKAGE, &watts, "ram-power-watt", NULL},
    {{"RAM_J"},                 SCOPE_PACKAGE, &joules, "ram-power-watt", NULL},
    {{"PKG_%"},                 SCOPE_PACKAGE, &unit_percent, "package-throttle-pct", NULL},
    {{"RAM_%"},                 SCOPE_PACKAGE, &unit_percent, "ram-throttle-pct", NULL},
    {{"SysWatt"},               SCOPE_SYSTEM, &watts, "system-power-watt", NULL},
    {{"Sys_J"},                 SCOPE_SYSTEM, &joules, "system-power-watt", NULL},
};

/* A prefix and a number. The type is the two halves around that number. */
static const struct family {
    const char *prefix;
    enum scope scope;
    const struct unit *unit;
    const char *before, *after;
} families[] = {
    {"CPU%c",  SCOPE_CORE,    &unit_percent, "cpu-c", "-pct"},
    {"%c",     SCOPE_CORE,    &unit_percent, "cpu-c", "-pct"},
    {"Pkg%pc", SCOPE_PACKAGE, &unit_percent, "package-pc", "-pct"},
    {"Pk%pc",  SCOPE_PACKAGE, &unit_percent, "package-pc", "-pct"},
    {"%pc",    SCOPE_PACKAGE, &unit_percent, "package-pc", "-pct"},
    {"UMHz",   SCOPE_PACKAGE, &megahertz,    "uncore-", "-freq-mhz"},
};
/* clang-format on */

#define DIGITS "0123456789"

/* Lower case, with one dash for each run of anything but letters and digits. */
static char *spell(const char *before, const char *name, const char *after)
{
    struct strbuf type = {0};
    strbuf_puts(&type, before);
    size_t start = type.length;
    bool apart = false;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (isalnum(*at)) {
            if (apart && type.length > start)
                strbuf_putc(&type, '-');
            strbuf_putc(&type, (char)tolower(*at));
        }
        apart = !isalnum(*at);
    }
    if (!type.length)
        strbuf_puts(&type, "unnamed");
    strbuf_puts(&type, after);
    return strbuf_take(&type);
}

static void set_value(struct column *column, enum scope scope, const struct unit *unit, char *type)
{
    free(column->type);
    column->scope = scope;
    column->unit = unit;
    column->type = type;
}

void column_set_idle_count(struct column *column)
{
    const char *ending = text_ends_with(column->name, "-")   ? "-too-deep-sec"
                         : text_ends_with(column->name, "+") ? "-too-shallow-sec"
                                                             : "-sec";
    set_value(column, SCOPE_CPU, &unit_count, spell("", column->name, ending));
}

static bool describe_named(struct column *column)
{
    for (const struct named_column *row = named; row < named + ARRAY_LEN(named); row++) {
        for (size_t i = 0; i < ARRAY_LEN(row->names) && row->names[i]; i++) {
            if (!text_equal(row->names[i], column->name))
                continue;
            set_value(column, row->scope, row->unit,
                      row->type ? xstrdup(row->type) : spell("", column->name, "-pct"));
            column->system_type = row->system_type;
            return true;
        }
    }
    return false;
}

static bool describe_family(struct column *column)
{
    for (const struct family *row = families; row < families + ARRAY_LEN(families); row++) {
        if (!text_starts_with(column->name, row->prefix))
            continue;
        const char *number = column->name + strlen(row->prefix);
        if (number[0] && !number[strspn(number, DIGITS ".")]) {
            set_value(column, row->scope, row->unit, spell(row->before, number, row->after));
            return true;
        }
    }
    return false;
}

/* POLL, or C, a number and letters; then at most one of % + -. */
static bool describe_idle_state(struct column *column)
{
    const char *at = column->name;
    if (text_starts_with(at, "POLL")) {
        at += strlen("POLL");
    } else if (at[0] == 'C' && isdigit((unsigned char)at[1])) {
        at += 1 + strspn(at + 1, DIGITS);
        while (isalpha((unsigned char)*at))
            at++;
    } else {
        return false;
    }
    if (at[0] && (at[1] || !strchr("%+-", at[0])))
        return false;
    if (at[0] == '%')
        set_value(column, SCOPE_CPU, &unit_percent, spell("", column->name, "-pct"));
    else
        column_set_idle_count(column);
    return true;
}

static bool joins_idle_states(const char *name)
{
    size_t states = text_starts_with(name, "POLL") ? 1 : 0;
    if (!states && !(name[0] == 'C' && isdigit((unsigned char)name[1])))
        return false;
    for (const char *at = name; (at = strchr(at, 'C')); at++)
        states += isdigit((unsigned char)at[1]) != 0;
    return states > 1 && !strchr(name, '_');
}

static void describe_by_rule(struct column *column)
{
    const char *name = column->name;
    column->garbled = joins_idle_states(name);
    if (strchr(name, '%'))
        set_value(column, SCOPE_UNKNOWN, &unit_percent, spell("", name, "-pct"));
    else if (text_ends_with(name, "+") || text_ends_with(name, "-"))
        column_set_idle_count(column);
    else
        set_value(column, SCOPE_UNKNOWN, &as_printed, spell("", name, ""));
}

struct column column_describe(char *name, enum dialect dialect)
{
    struct column column = {.name = name, .known = true};
    for (size_t i = 0; i < ARRAY_LEN(bookkeeping); i++) {
        if (text_equal(name, bookkeeping[i].name)) {
            column.role = bookkeeping[i].role;
            return column;
        }
    }
    if (dialect == DIALECT_PERF_STAT) {
        set_value(&column, SCOPE_CPU, &unit_count, spell("", name, "-sec"));
        column.known = false;
    } else if (!describe_named(&column) && !describe_family(&column) &&
               !describe_idle_state(&column)) {
        describe_by_rule(&column);
        column.known = false;
    }
    return column;
}

void column_free(struct column *column)
{
    free(column->name);
    free(column->type);
}
