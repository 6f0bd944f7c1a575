#include "subtools/speed_select/program.h"

#include "lib/text.h"
#include "subtools/speed_select/output.h"

#define TIMEOUT_SECONDS 60
#define COMPLAINT_LINES 3
#define CPUS_PER_CALL 64 /* early versions ignore the rest */

char *sst_run(struct subtool_run *run, const char *arguments)
{
    AUTO(strlist_free) struct strlist argv = {0};
    strlist_add(&argv, SST_PROGRAM);
    strlist_add_words(&argv, arguments);
    struct strbuf output = {0};
    int code = subtool_command(run, &(struct command_request){.argv = &argv,
                                                              .timeout_ms = TIMEOUT_SECONDS * 1000,
                                                              .output = &output});
    if (code == COMMAND_NOT_RUN)
        strbuf_printf(&output, "cannot run " SST_PROGRAM ": %m\n");
    else if (code == COMMAND_TIMED_OUT)
        strbuf_printf(&output, "\nno answer in %d s\n", TIMEOUT_SECONDS);
    return strbuf_take(&output);
}

json_t *sst_query(struct subtool_run *run, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *arguments = xvasprintf(format, args);
    va_end(args);
    AUTO_FREE char *output = sst_run(run, arguments);
    return sst_parse_output(output);
}

json_t *sst_query_cpus(struct subtool_run *run, const struct cpuset *cpus, const char *arguments)
{
    json_t *records = json_array();
    struct cpuset batch = {0};
    CPUSET_FOREACH (cpu, cpus) {
        cpuset_add(&batch, cpu);
        if (cpuset_count(&batch) < CPUS_PER_CALL && cpuset_next(cpus, cpu) >= 0)
            continue;
        AUTO_FREE char *list = cpuset_format(&batch);
        json_auto_t *more = sst_query(run, "-c %s %s", list, arguments);
        json_array_extend(records, more);
        batch = (struct cpuset){0};
    }
    return records;
}

/* Results are indented and complaints are not, but for a result that is a failure. */
static bool is_complaint(const char *line)
{
    if (line[0] == ' ')
        return strstr(line, "failed(") != NULL;
    return line[0] && !text_starts_with(line, "Intel(R) Speed Select") &&
           !text_starts_with(line, "Executing on CPU");
}

char *sst_complaint(const char *output)
{
    AUTO(strlist_free) struct strlist lines = {0};
    AUTO_FREE char *copy = xstrdup(output);
    for (char *rest = copy, *line; lines.count < COMPLAINT_LINES && (line = strsep(&rest, "\n"));)
        if (is_complaint(line) && !strlist_contains(&lines, text_trim(line)))
            strlist_add(&lines, text_trim(line));
    return lines.count ? strlist_join(&lines, " ") : xstrdup("no error");
}
