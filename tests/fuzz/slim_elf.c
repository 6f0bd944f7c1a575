#include "subtools/perf/slim_elf.h"

#include <sys/mman.h>

#include "lib/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int input = memfd_create("input", MFD_CLOEXEC);
    AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
    if (!fd_write_all(input, data, size))
        abort();
    struct slim_elf *slim = slim_elf_plan(input, size % 2);
    if (slim)
        slim_elf_write(slim, output);
    slim_elf_delete(slim);
    return 0;
}
