/* A CPU list or mask that parses must survive being written and read again. */
#include <string.h>

#include "lib/cpuset.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(const struct cpuset *set)
{
    struct cpuset again;
    AUTO_FREE char *list = cpuset_format(set);
    if (!cpuset_parse(&again, list) || memcmp(set, &again, sizeof(again)) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    struct cpuset set;
    if (cpuset_parse(&set, text))
        check_round_trip(&set);
    if (cpuset_parse_mask(&set, text))
        check_round_trip(&set);
    return 0;
}
