/* lib_copy plain|xz|gzip|bzip2|lines THREADS FROM TO: copies through our reader and writer. */
#include "lib/lines.h"
#include "lib/text.h"
#include "lib/writer.h"

static bool copy_lines(struct reader *reader, struct writer *writer)
{
    struct lines *lines = lines_new(reader);
    for (struct line line; lines_next(lines, &line);)
        writer_printf(writer, "%s%s", line.text, line.terminated ? "\n" : "");
    bool sound = !lines_failed(lines);
    lines_delete(lines);
    return sound;
}

static bool copy_bytes(struct reader *reader, struct writer *writer)
{
    static char chunk[300000];
    ssize_t got;
    const void *coming;
    for (size_t size = 1; (got = reader_read(reader, chunk, size)) > 0;
         size = size * 7 % sizeof(chunk) + 1) {
        writer_write(writer, chunk, (size_t)got);
        reader_peek(reader, &coming, size % 1000);
    }
    return got == 0;
}

int main(int argc, char **argv)
{
    int64_t threads;
    if (argc != 5 || !text_to_int(argv[2], &threads))
        return STATUS_USAGE;
    enum codec codec = text_equal(argv[1], "xz")      ? CODEC_XZ
                       : text_equal(argv[1], "gzip")  ? CODEC_GZIP
                       : text_equal(argv[1], "bzip2") ? CODEC_BZIP2
                                                      : CODEC_PLAIN;
    struct reader *reader = reader_open(argv[3]);
    struct writer *writer =
        reader ? writer_open(argv[4], (struct writer_options){.codec = codec, .threads = threads})
               : NULL;
    enum status status = STATUS_FAILED;
    if (writer) {
        bool sound = (text_equal(argv[1], "lines") ? copy_lines : copy_bytes)(reader, writer);
        status = status_worse(writer_commit(writer), sound ? STATUS_OK : STATUS_PARTIAL);
    }
    reader_close(reader);
    return status;
}
