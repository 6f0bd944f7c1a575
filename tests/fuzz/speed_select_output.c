/* What intel-speed-select prints. */
#include "subtools/speed_select/output.h"
#include "subtools/speed_select/program.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    json_auto_t *records = sst_parse_output(text);
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!sst_field(json_array_get(records, i), "domain")[0])
            abort();
    free(sst_complaint(text));
    return 0;
}
