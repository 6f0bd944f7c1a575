#include "tests/helpers/checked_sink.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct checked_sink sink;
    struct conversion conversion = {.recipes.dialect = DIALECT_PERF_STAT,
                                    .modified = 1700000000 * US_PER_SECOND};
    checked_convert(&sink, data, size, conversion);
    checked_free(&sink);
    return 0;
}
