#include "subtools/commands.h"

#include <strings.h>

#include "lib/text.h"

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define YEAR_SECONDS (366 * 86400.0)

static bool is_feature_state(const char *text)
{
    return text_equal(text, "enable") || text_equal(text, "disable");
}

static bool is_state_or_frequency(const char *text)
{
    double megahertz;
    return is_feature_state(text) || text_to_mhz(text, &megahertz);
}

static bool is_state_or_switch(const char *text)
{
    return is_feature_state(text) || !strcasecmp(text, "ON") || !strcasecmp(text, "OFF");
}

static bool is_phase_name(const char *text)
{
    AUTO_FREE char *printable = text_printable(text);
    return text[0] && strlen(text) <= 100 && text_equal(text, printable);
}

#define STATE_OR_FREQUENCY                                                                         \
    .kind = OPTION_TEXT, .value_name = "V", .accepts = is_state_or_frequency,                      \
    .expects = "enable, disable, or a frequency such as 2100, 2100MHz or 2.1GHz",                  \
    .pattern = "enable|disable|[0-9]+(\\.[0-9]+)? ?([MmGg][Hh][Zz])?"

/* clang-format off */
static const struct option_spec general[] = {
    {"subtools", OPTION_LIST, "LIST", "turbostat", "What to collect",
     .choices = CHOICES("turbostat", "perf", "intel-speed-select", "trace-cmd", "sysfs-trace",
                        "cpustat", "perf-stat")},
    {"interval", OPTION_NUMBER, "SECONDS", "10",
     "Sampling period of turbostat, cpustat and perf-stat", .min = 0.001, .max = YEAR_SECONDS},
    {"output-dir", OPTION_TEXT, "DIR", ".", .help = "The run's folder; created with its parents"},
    {"backend", OPTION_CHOICE, "MODE", "auto",
     "Whose turbostat and perf to use; auto takes the external program if it works",
     .choices = CHOICES("auto", "external", "builtin")},
    {"role", OPTION_CHOICE, "ROLE", NULL,
     "This engine's role, by default the first word of $RS_CS_LABEL; clients and servers do not "
     "collect",
     .choices = CHOICES("profiler", "master", "worker", "compute", "client", "server")},
    {"max-duration", OPTION_NUMBER, "SECONDS", NULL, "End collection after this long",
     .min = 0.001, .max = YEAR_SECONDS},
    {"min-free-space", OPTION_SIZE, "SIZE", "256M",
     .help = "End collection before free space falls below this; 0 for no limit"},
    {"check", OPTION_SWITCH, .interactive = true,
     .help = "Only report what would work here, and how to mend the rest"},
    {"phase", OPTION_TEXT, "NAME", NULL, "Only begin a named phase in the folder's live run",
     .if_empty = "", .accepts = is_phase_name, .expects = "a name of 1 to 100 printable characters",
     .interactive = true},
    {0},
};

static const struct option_spec power[] = {
    {"turbostat-opts", OPTION_WORDS, "OPTS", .help = "Extra turbostat options"},
    {"base-freq", STATE_OR_FREQUENCY,
     .help = "enable or disable sets that Speed Select feature; a frequency is the reference of "
             "cpu-base-freq-ratio"},
    {"turbo-freq", STATE_OR_FREQUENCY,
     .help = "enable or disable sets that Speed Select feature; a frequency is the reference of "
             "cpu-turbo-freq-ratio"},
    {"core-power", OPTION_TEXT, "[V]", NULL,
     "enable or disable sets that Speed Select feature; bare or ON asks turbostat for core power",
     .if_empty = "ON", .accepts = is_state_or_switch, .expects = "enable, disable, ON or OFF",
     .pattern = "enable|disable|[Oo][Nn]|[Oo][Ff][Ff]"},
    {"speed-select-restore", OPTION_SWITCH, NULL, "ON",
     .help = "Stop puts Speed Select settings back"},
    {0},
};

static const struct option_spec profiling[] = {
    {"perf-frequency", OPTION_INTEGER, "HZ", "99", "Profile sampling rate", .min = 1, .max = 1e6},
    {"call-graph", OPTION_CHOICE, "MODE", "fp", "How stacks are walked",
     .choices = CHOICES("fp", "dwarf", "none")},
    {"cpu-list", OPTION_CPUS, "LIST", .help = "Profile and count only these CPUs, such as 2,4-7"},
    {"pid", OPTION_PIDS, "LIST", .help = "Profile and count only these processes"},
    {"record-opts", OPTION_WORDS, "OPTS",
     .help = "Extra perf record options; they win over the defaults"},
    {"perf-archive", OPTION_SWITCH, NULL, "ON", .help = "Stop writes perf.data.tar.bz2"},
    {"perf-gen-local-report", OPTION_SWITCH, .help = "Stop writes perf-report.txt"},
    {"stat-events", OPTION_LIST, "LIST",
     .help = "Events that perf-stat counts: generic names, or pmu/event/ from sysfs"},
    {0},
};

static const struct option_spec tracing[] = {
    {"trace-cmd-record-opts", OPTION_WORDS, "OPTS", .help = "Extra trace-cmd record options"},
    {"sysfs-trace-setup", OPTION_REPEATED, "CMD",
     .help = "Shell command that start runs in the tracing folder"},
    {"sysfs-trace-cleanup", OPTION_REPEATED, "CMD",
     .help = "Shell command that stop runs in the tracing folder"},
    {"sysfs-trace-collection", OPTION_CHOICE, "MODE", "per-cpu",
     "One trace file for each CPU, or one for the system", .choices = CHOICES("per-cpu", "system")},
    {"sysfs-trace-timeout", OPTION_NUMBER, "SECONDS", "30",
     "How long the setup commands, or the cleanup commands, may take", .min = 0.001, .max = 86400},
    {0},
};

static const struct option_spec run_only[] = {
    {"system-wide", OPTION_SWITCH, .help = "Profile the whole machine, not only the command"},
    {0},
};
/* clang-format on */

static const struct option_group general_group = {"General", general};
static const struct option_group power_group = {"Frequency and power", power};
static const struct option_group profiling_group = {"Profiling and counting", profiling};
static const struct option_group tracing_group = {"Tracing", tracing};
static const struct option_group run_group = {"Scope", run_only};

#define SHARED_GROUPS &general_group, &power_group, &profiling_group, &tracing_group, NULL

const struct command start_command = {
    .name = "kerneltools-start",
    .summary = "start recording what this machine does",
    .synopsis = "[OPTIONS]",
    .description = "Starts the subtools and returns once all are recording. They go on until "
                   "kerneltools-stop is run in the same folder.",
    .groups = (const struct option_group *const[]){SHARED_GROUPS},
};

const struct command stop_command = {
    .name = "kerneltools-stop",
    .summary = "end a recording and restore the machine",
    .synopsis = "[OPTIONS]",
    .description = "Ends what kerneltools-start began in the run's folder, puts the machine back "
                   "as it was, resolves symbols and compresses. It takes start's options, and "
                   "acts on what start recorded.",
    .groups = (const struct option_group *const[]){SHARED_GROUPS},
};

const struct command run_command = {
    .name = "kerneltools-run",
    .summary = "profile one command",
    .synopsis = "[OPTIONS] -- COMMAND [ARGUMENT...]",
    .description = "Starts recording, runs the command, stops, post-processes, and prints the top "
                   "functions and where the results are. The command keeps its input, output and "
                   "exit status. Three defaults differ from those below: --subtools "
                   "perf,turbostat, --interval 1, and a new folder named by the time.",
    .groups = (const struct option_group *const[]){&run_group, SHARED_GROUPS},
    .operands = OPERANDS_ARE_COMMAND,
};
