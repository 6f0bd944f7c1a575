#include "metrics/interval_logs.h"

#include <sys/stat.h>

#include "lib/clock.h"
#include "lib/files.h"
#include "lib/text.h"
#include "metrics/conversion.h"
#include "metrics/table_parser.h"
#include "runs/file_names.h"
#include "runs/manifest.h"

#define EARLIEST_FILE_TIME 1100000000 /* archives made to be reproducible carry none */

static const struct log_kind {
    const char *source, *file;
    enum dialect dialect;
} kinds[] = {
    {"turbostat", TURBOSTAT_LOG_FILE, DIALECT_TURBOSTAT},
    {"cpustat", CPUSTAT_LOG_FILE, DIALECT_CPUSTAT},
    {"perf-stat", PERF_STAT_LOG_FILE, DIALECT_PERF_STAT},
};

/* A turbostat that could not run, and was replaced by cpustat, may have left its preamble. */
static char *log_path(const struct run *run, const struct log_kind *kind)
{
    json_t *subtool = manifest_subtool(run->manifest, kind->source);
    const char *backend = json_string_value(json_object_get(subtool, "backend"));
    if (kind->dialect == DIALECT_TURBOSTAT && backend && text_equal(backend, "builtin"))
        return NULL;
    return run_file(run, kind->file);
}

static const struct log_kind *lone_kind(const struct run *run)
{
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
        if (text_starts_with(path_base(run->file), kinds[i].file))
            return &kinds[i];
    return &kinds[0];
}

bool interval_logs_present(const struct run *run)
{
    if (run->file && lone_kind(run) != &kinds[0])
        return true;
    if (run->file) {
        struct reader *reader = reader_open(run->file);
        bool present = reader && tables_begin_soon(reader);
        reader_close(reader);
        return present;
    }
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        AUTO_FREE char *path = log_path(run, &kinds[i]);
        if (path)
            return true;
    }
    return false;
}

/* An option that the run was started with, as text, or NULL. The caller frees it. */
static char *recorded_option(const struct run *run, const char *name, const char *shell_prefix)
{
    if (!run->manifest)
        return run_start_log_value(run, shell_prefix);
    json_t *value = json_object_get(json_object_get(run->manifest, "options"), name);
    if (json_is_number(value))
        return xasprintf("%.17g", json_number_value(value));
    return json_is_string(value) ? xstrdup(json_string_value(value)) : NULL;
}

static double recorded_mhz(const struct run *run, const char *name, const char *shell_prefix)
{
    AUTO_FREE char *text = recorded_option(run, name, shell_prefix);
    double megahertz = 0;
    return text && text_to_mhz(text, &megahertz) ? megahertz : 0;
}

static int64_t recorded_interval(const struct run *run)
{
    enum {
        SHELL_DEFAULT = 10
    };
    AUTO_FREE char *text = recorded_option(run, "interval", "setting interval=");
    double seconds = 0;
    if (text && text_to_double(text, &seconds))
        return microseconds(seconds);
    AUTO_FREE char *shell_pid =
        run->manifest ? NULL : run_start_log_value(run, "turbostat pid is ");
    return shell_pid ? SHELL_DEFAULT * US_PER_SECOND : 0;
}

static int64_t launch_time(const struct run *run, const char *source)
{
    json_t *subtool = manifest_subtool(run->manifest, source);
    return microseconds(json_number_value(json_object_get(subtool, "started-ms")) / 1000);
}

static int64_t file_time(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || facts.st_mtime < EARLIEST_FILE_TIME)
        return clock_epoch_ms() * 1000;
    return microseconds((double)facts.st_mtime) + facts.st_mtim.tv_nsec / 1000;
}

static struct reader *open_path(const void *path)
{
    return reader_open(path);
}

static enum status read_log(const struct run *run, const struct log_kind *kind, const char *path,
                            const struct interval_log_options *options, struct metric_sink *sink)
{
    AUTO_FREE char *name = run->file ? xstrdup(run->name) : path_join(run->name, path_base(path));
    struct conversion conversion = {
        .source = kind->source,
        .name = name,
        .recipes = {kind->dialect, kind->dialect == DIALECT_PERF_STAT ? NULL : options->columns,
                    recorded_mhz(run, "base-freq", "setting base_freq="),
                    recorded_mhz(run, "turbo-freq", "setting turbo_freq=")},
        .quiet = options->quiet,
        .threaded = options->threads != 1,
        .launched = launch_time(run, kind->source),
        .interval = microseconds(options->interval),
        .interval_rules = options->interval > 0 && kind->dialect == DIALECT_TURBOSTAT,
        .start = microseconds(options->start_time),
        .modified = file_time(path),
        .open = open_path,
        .input = path,
    };
    if (!conversion.interval)
        conversion.interval = recorded_interval(run);
    if (!conversion.start)
        conversion.start = conversion.launched;
    return conversion_run(&conversion, sink);
}

enum status interval_logs_read(const struct run *run, const struct interval_log_options *options,
                               struct metric_sink *sink)
{
    if (run->file)
        return read_log(run, lone_kind(run), run->file, options, sink);
    enum status worst = STATUS_OK;
    bool converted = false;
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        AUTO_FREE char *path = log_path(run, &kinds[i]);
        if (!path)
            continue;
        enum status status = read_log(run, &kinds[i], path, options, sink);
        converted |= status != STATUS_FAILED;
        worst = status_worse(worst, status);
    }
    return converted && worst == STATUS_FAILED ? STATUS_PARTIAL : worst;
}
