/* Forms of the tracer's and intel-speed-select's text that no machine under test shows. */
#include "subtools/speed_select/output.h"
#include "subtools/tracing/setting_text.h"
#include "subtools/tracing/stats.h"
#include "tests/unit/check.h"

static void check_owned(char *actual, const char *expected)
{
    CHECK_TEXT(actual, expected);
    free(actual);
}

static void test_settings(void)
{
    check_owned(setting_value("7 (expanded: 1408)"), "1408");
    check_owned(setting_value("none [round-robin] per-cpu"), "round-robin");
    check_owned(setting_filter("pid ==\n      ^\nparse_error: Missing operand"), "0");
    check_owned(setting_filter("comm ~ \"[a-z]*\""), "comm ~ \"[a-z]*\"");
    check_owned(setting_dynamic_event_removal("r16:kprobes/out vfs_read x=$retval"),
                "-:kprobes/out");

    AUTO(strlist_free) struct strlist entries = {0};
    setting_entries("#### all functions enabled ####\nno pid\nmsr_read [msr]\n"
                    "msr_open [msr]:traceoff:count=2\nhist:keys=pid [paused]\n",
                    &entries);
    check_owned(strlist_join(&entries, " "), "msr_read:mod:msr msr_open:traceoff:2 hist:keys=pid");
}

static void test_stats(void)
{
    struct trace_stats stats = {0};
    stats_add_text(&stats, " No stats in this file\n");
    CHECK(!stats.measured);
    stats_add_text(&stats, "CPU: 0\nentries: 10\noverrun: 20\ncommit overrun: 4\nbytes: 999\n"
                           "dropped events: 6\nread events: 0\n"
                           "CPU: 1\nentries: 0\noverrun: 100\nread events: 5000000000\n");
    CHECK(stats.measured && stats.kept == 5000000010 && stats.lost == 130);
    CHECK(stats.most_overfilled == 4);
}

static void test_power_domains(void)
{
    json_auto_t *records = sst_parse_output(" package-0\n  die-0\n    powerdomain-0\n      cpu-0\n"
                                            "        cpu-count:32\n        clos-min:800 MHz\n"
                                            " package-0\n  die-0\n    powerdomain-3\n"
                                            "      cpu-None\n        clos-min:0 MHz\n");
    CHECK(json_array_size(records) == 2);
    CHECK_TEXT(sst_field(sst_find(records, "cpu", "0"), "clos-min"), "800 MHz");
    CHECK_TEXT(sst_field(sst_find(records, "cpu", ""), "domain"), "package-0:die-0:powerdomain-3");
}

int main(void)
{
    test_settings();
    test_stats();
    test_power_domains();
    return check_status();
}
