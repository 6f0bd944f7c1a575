/* What the kernel's tracer shows: settings, and buffer statistics. */
#include <string.h>

#include "subtools/tracing/setting_text.h"
#include "subtools/tracing/stats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    free(setting_value(text));
    free(setting_filter(text));
    AUTO(strlist_free) struct strlist entries = {0};
    setting_entries(text, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        if (strchr(entries.items[i], '\n')) /* it would be written as two */
            abort();
        free(setting_dynamic_event_removal(entries.items[i]));
    }
    stats_add_text(&(struct trace_stats){0}, text);
    return 0;
}
