#include "subtools/perf/header_editor.h"

#include <unistd.h>

#include "lib/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = "/tmp/kerneltools-fuzz-XXXXXX";
    AUTO_CLOSE int fd = mkstemp(path);
    if (!fd_write_all(fd, data, size))
        abort();
    struct header_editor *file = header_editor_open(path);
    unlink(path);
    if (file) {
        header_editor_has_tracepoints(file);
        if (file->header.data.offset + file->header.data.size > size)
            abort();
    }
    header_editor_close(file);
    return 0;
}
