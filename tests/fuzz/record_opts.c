#include "subtools/perf/record_opts.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO(strlist_free) struct strlist words = {0};
    strlist_add_words(&words, text);
    AUTO(record_opts_free) struct record_opts opts;
    record_opts_parse(&opts, &words);
    record_opts_only_tracepoints(&opts);
    if (opts.option_count > words.count)
        abort();
    return 0;
}
