/* perf_add_loss FILE COUNT: appends a record of lost samples to a finished perf.data, since a
 * real loss of just a few cannot be arranged. */
#include <linux/perf_event.h>
#include <unistd.h>

#include "subtools/perf/header_editor.h"

int main(int argc, char **argv)
{
    struct header_editor *file = argc == 3 ? header_editor_open(argv[1]) : NULL;
    if (!file)
        return 2;
    struct {
        struct perf_event_header header;
        uint64_t id, lost, trailer[4];
    } record = {{PERF_RECORD_LOST, 0, sizeof(record)}, .lost = strtoull(argv[2], NULL, 10)};
    off_t end = (off_t)(file->header.data.offset + file->header.data.size);
    file->header.data.size += sizeof(record);
    bool saved = pwrite(file->fd, &record, sizeof(record), end) == sizeof(record) &&
                 header_editor_save(file);
    header_editor_close(file);
    return !saved;
}
