#include "views/filter.h"

#include "lib/log.h"
#include "lib/text.h"
#include "profile/input.h"
#include "views/events.h"
#include "views/time_window.h"

#define KERNEL_COMM_LENGTH 15
#define TIME_FORMS "epoch milliseconds, an ISO 8601 time such as 2026-03-01T14:05:00Z, or +SECONDS"

static const struct option_spec filter_specs[] = {
    {.name = "begin",
     .kind = OPTION_TEXT,
     .value_name = "T",
     .help = "Only samples from this time on: epoch milliseconds, ISO 8601, or +SECONDS from the "
             "first sample",
     .accepts = time_window_accepts,
     .expects = TIME_FORMS},
    {.name = "end",
     .kind = OPTION_TEXT,
     .value_name = "T",
     .help = "Only samples before this time",
     .accepts = time_window_accepts,
     .expects = TIME_FORMS},
    {.name = "phase", .kind = OPTION_TEXT, .value_name = "NAME", .help = "Only this phase"},
    {.name = "cpu-list", .kind = OPTION_CPUS, .value_name = "LIST", .help = "Only these CPUs"},
    {.name = "pid", .kind = OPTION_PIDS, .value_name = "LIST", .help = "Only these processes"},
    {.name = "comm",
     .kind = OPTION_REPEATED,
     .value_name = "NAME",
     .help = "Only threads with this command name"},
    {.name = "user", .kind = OPTION_SWITCH, .help = "Only samples taken in user code"},
    {.name = "kernel", .kind = OPTION_SWITCH, .help = "Only samples taken in the kernel"},
    {.name = "event",
     .kind = OPTION_TEXT,
     .value_name = "NAME",
     .help = "Count this event, or `all`, instead of the first that has samples"},
    {.name = "no-idle",
     .kind = OPTION_SWITCH,
     .help = "Drop samples whose leaf is an idle routine; interrupt work on the idle task stays"},
    {0},
};

const struct option_group filter_option_group = {"Filters", filter_specs};

static const char *const idle_routines[] = {
    /* the idle loop */
    "arch_cpu_idle", "cpu_idle", "cpu_idle_loop", "cpu_idle_poll", "cpu_startup_entry",
    "cpuidle_enter", "cpuidle_enter_state", "cpuidle_idle_call", "default_idle",
    "default_idle_call", "do_idle", "poll_idle",
    /* x86 */
    "acpi_idle_do_entry", "acpi_idle_enter", "acpi_idle_enter_bm",
    "acpi_processor_ffh_cstate_enter", "acpi_safe_halt", "amd_e400_idle", "intel_idle",
    "intel_idle_hlt", "intel_idle_ibrs", "intel_idle_irq", "intel_idle_s2idle", "intel_idle_xstate",
    "io_idle", "mwait_idle", "mwait_idle_with_hints", "native_halt", "native_safe_halt",
    "pv_native_safe_halt", "tdx_safe_halt", "xen_safe_halt",
    /* Arm, POWER and s390 */
    "cpu_do_idle", "psci_cpu_suspend_enter", "dedicated_cede_loop", "shared_cede_loop",
    "snooze_loop", "pseries_dedicated_idle_sleep", "enabled_wait", "psw_idle"};

enum verdict {
    UNDECIDED,
    KEEP,
    DROP,
};

struct filter {
    const struct profile *profile;
    struct selection *selection;
    struct profile_consumer consumer;
    struct time_window window;
    bool by_cpu, by_leaf, user, kernel, no_idle;
    struct cpuset cpus;
    struct intern pids;
    const struct strlist *comms;
    bool knows_privilege; /* some leaf is known to be kernel code, or user code */
    VEC(uint8_t) comm_verdicts, stack_verdicts;
    VEC(uint64_t) samples_by_event;
};

/* Folded stacks name no files, and seldom mark the kernel. */
static bool tells_privilege(const struct profile *profile, const struct profile_frame *frame)
{
    return (frame->flags & FRAME_KERNEL) || profile_text(profile, frame->object)[0] == '/';
}

bool filter_is_idle_frame(const struct profile *profile, uint32_t frame_number)
{
    const struct profile_frame *frame = profile_frame(profile, frame_number);
    if (!(frame->flags & FRAME_KERNEL) && tells_privilege(profile, frame))
        return false;
    const char *name = profile_text(profile, frame->name);
    size_t length = strcspn(name, "."); /* compilers add .constprop.0 and the like */
    for (size_t i = 0; i < ARRAY_LEN(idle_routines); i++)
        if (strncmp(idle_routines[i], name, length) == 0 && idle_routines[i][length] == '\0')
            return true;
    return false;
}

static enum verdict judge_comm(const struct filter *filter, uint32_t comm)
{
    const char *name = profile_text(filter->profile, comm);
    size_t length = strlen(name);
    AUTO_FREE char *shown = text_printable(name);
    for (size_t i = 0; i < filter->comms->count; i++) {
        const char *wanted = filter->comms->items[i];
        if (text_equal(wanted, name) || text_equal(wanted, shown) ||
            (length == KERNEL_COMM_LENGTH && text_starts_with(wanted, name)))
            return KEEP;
    }
    return DROP;
}

static enum verdict judge_stack(struct filter *filter, uint32_t stack)
{
    uint32_t leaf = profile_leaf(filter->profile, stack);
    const struct profile_frame *frame = profile_frame(filter->profile, leaf);
    filter->knows_privilege |= tells_privilege(filter->profile, frame);
    if (filter->user != filter->kernel && filter->kernel != !!(frame->flags & FRAME_KERNEL))
        return DROP;
    return filter->no_idle && filter_is_idle_frame(filter->profile, leaf) ? DROP : KEEP;
}

static bool keeps(struct filter *filter, const struct profile_sample *sample)
{
    if (filter->by_leaf) {
        VEC_EXTEND(&filter->stack_verdicts, (size_t)sample->stack + 1);
        uint8_t *verdict = &filter->stack_verdicts.items[sample->stack];
        if (*verdict == UNDECIDED)
            *verdict = judge_stack(filter, sample->stack);
        if (*verdict == DROP)
            return false;
    }
    if (filter->comms) {
        VEC_EXTEND(&filter->comm_verdicts, (size_t)sample->comm + 1);
        uint8_t *verdict = &filter->comm_verdicts.items[sample->comm];
        if (*verdict == UNDECIDED)
            *verdict = judge_comm(filter, sample->comm);
        if (*verdict == DROP)
            return false;
    }
    int64_t pid = sample->pid;
    if (intern_count(&filter->pids) && intern_find(&filter->pids, &pid, sizeof(pid)) == INTERN_NONE)
        return false;
    if (filter->by_cpu && !cpuset_has(&filter->cpus, sample->cpu))
        return false;
    return !filter->window.needs_time || time_window_has(&filter->window, sample->time_ns);
}

static void filter_sample(void *context, const struct profile_sample *sample)
{
    struct filter *filter = context;
    if (!filter->samples_by_event.count) {
        filter->selection->first_sample_ns = sample->time_ns;
        time_window_anchor(&filter->window, sample->time_ns);
    }
    VEC_EXTEND(&filter->samples_by_event, (size_t)sample->event + 1);
    filter->samples_by_event.items[sample->event] += sample->count;
    filter->selection->recorded_samples += sample->count;
    if (keeps(filter, sample))
        filter->consumer.sample(filter->consumer.context, sample);
}

static void read_options(struct filter *filter, const struct options *options)
{
    filter->by_cpu = options_cpus(options, "cpu-list", &filter->cpus);
    filter->user = options_switch(options, "user");
    filter->kernel = options_switch(options, "kernel");
    filter->no_idle = options_switch(options, "no-idle");
    filter->by_leaf = filter->user != filter->kernel || filter->no_idle;
    if (options_list(options, "comm")->count)
        filter->comms = options_list(options, "comm");
    const struct strlist *pids = options_list(options, "pid");
    for (size_t i = 0; i < pids->count; i++) {
        int64_t pid;
        if (text_to_int(pids->items[i], &pid))
            intern_add(&filter->pids, &pid, sizeof(pid));
    }
}

/* Why the input cannot answer one of the filters, or NULL. */
static const char *unanswerable(const struct filter *filter)
{
    const struct profile_facts *facts = &filter->selection->facts;
    if (filter->window.needs_time && !facts->has_time)
        return "--begin, --end or --phase: its samples have no times; filter the original "
               "recording";
    if (filter->window.needs_wall_clock && !facts->has_wall_clock)
        return "a time of day or a phase: it has no wall-clock reference; give --begin and --end "
               "as +SECONDS";
    if (filter->by_cpu && !facts->has_cpu)
        return "--cpu-list: its samples have no CPU; use a recording made with perf's -a or "
               "--sample-cpu";
    if (intern_count(&filter->pids) && !facts->has_pid)
        return "--pid: its samples have no process id; use --comm, or the original recording";
    if (filter->user != filter->kernel && !filter->knows_privilege && !facts->has_time)
        return "--user or --kernel: it does not tell kernel frames from others; filter the "
               "original recording";
    return NULL;
}

static void log_unknown_event(const struct profile *profile, const char *wanted)
{
    struct strlist names = {0};
    for (size_t event = 0; event < profile->events.count; event++)
        strlist_add(&names, profile_event_name(profile, event));
    strlist_add(&names, "all");
    AUTO_FREE char *known = strlist_join(&names, ", ");
    log_error("no event '%s' was recorded; give --event one of: %s", wanted, known);
    strlist_free(&names);
}

/* The first event of that name, or else of that name without modifiers; any with NULL. One with
 * samples is preferred. */
static size_t find_event(const struct profile *profile, const uint64_t *samples_by_event,
                         const char *wanted)
{
    size_t found = SIZE_MAX;
    int best = 0;
    for (size_t event = 0; event < profile->events.count; event++) {
        AUTO_FREE char *base = event_base_name(profile_event_name(profile, event));
        bool exact = wanted && text_equal(wanted, profile_event_name(profile, event));
        bool matches = exact || !wanted || text_equal(wanted, base);
        int score = matches ? 1 + exact + 2 * (samples_by_event[event] > 0) : 0;
        if (score > best) {
            best = score;
            found = event;
        }
    }
    return found;
}

static enum status choose_events(const struct options *options, const struct profile *profile,
                                 const uint64_t *samples_by_event, bool *chosen)
{
    const char *wanted = options ? options_text(options, "event") : NULL;
    bool all = wanted && text_equal(wanted, "all");
    size_t found = find_event(profile, samples_by_event, all ? NULL : wanted);
    if (found == SIZE_MAX && wanted && !all) {
        log_unknown_event(profile, wanted);
        return STATUS_USAGE;
    }
    for (size_t event = 0; event < profile->events.count; event++) {
        const char *name = profile_event_name(profile, found);
        bool exact = wanted && text_equal(wanted, name);
        chosen[event] = all || event == found ||
                        (!exact && events_are_siblings(name, profile_event_name(profile, event)));
    }
    return STATUS_OK;
}

static enum status read_filtered(struct filter *filter, const struct options *options,
                                 const struct run *run, struct profile *profile)
{
    struct selection *selection = filter->selection;
    enum status status = profile_input_read(run, profile, &selection->facts,
                                            (struct profile_consumer){filter_sample, filter});
    VEC_EXTEND(&filter->samples_by_event, profile->events.count);
    VEC_EXTEND(&selection->chosen, profile->events.count);
    if (!status_has_result(status))
        return status;
    const char *reason = selection->recorded_samples ? unanswerable(filter) : NULL;
    if (reason) {
        log_error("cannot filter %s by %s", run->name, reason);
        return STATUS_USAGE;
    }
    return status_worse(status, choose_events(options, profile, filter->samples_by_event.items,
                                              selection->chosen.items));
}

enum status filter_select(const struct options *options, const struct run *run,
                          struct profile *profile, struct profile_consumer consumer,
                          struct selection *selection)
{
    *selection = (struct selection){0};
    struct filter filter = {.profile = profile, .selection = selection, .consumer = consumer};
    if (options)
        read_options(&filter, options);
    enum status status = time_window_init(&filter.window, options, run);
    if (status == STATUS_OK)
        status = read_filtered(&filter, options, run, profile);
    time_window_free(&filter.window);
    intern_free(&filter.pids);
    VEC_FREE(&filter.comm_verdicts);
    VEC_FREE(&filter.stack_verdicts);
    VEC_FREE(&filter.samples_by_event);
    return status;
}

void selection_free(struct selection *selection)
{
    VEC_FREE(&selection->chosen);
}

char *filter_describe(const struct options *options)
{
    struct strlist words = {0};
    for (const struct option_spec *spec = filter_specs; options && spec->name; spec++) {
        if (spec->kind == OPTION_SWITCH) {
            if (options_switch(options, spec->name))
                strlist_addf(&words, "--%s", spec->name);
        } else if (spec->kind == OPTION_REPEATED) {
            const struct strlist *values = options_list(options, spec->name);
            for (size_t i = 0; i < values->count; i++) {
                strlist_addf(&words, "--%s", spec->name);
                strlist_add(&words, values->items[i]);
            }
        } else if (options_text(options, spec->name)) {
            strlist_addf(&words, "--%s", spec->name);
            strlist_add(&words, options_text(options, spec->name));
        }
    }
    char *text = strlist_join_quoted(&words);
    strlist_free(&words);
    return text;
}
