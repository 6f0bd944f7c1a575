/* Whatever an archive holds, every path in the unpacked folder resolves inside it. */
#include <assert.h>
#include <ftw.h>
#include <limits.h>

#include "lib/files.h"
#include "lib/tar.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char inside[PATH_MAX];

static int check_path(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    char real[PATH_MAX];
    if (place->level && realpath(path, real))
        assert(text_starts_with(real, inside));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader *reader = reader_open_memory(data, size, "archive");
    AUTO_FREE char *outer = folder_create_temporary(NULL);
    AUTO_FREE char *folder = outer ? folder_create_temporary(outer) : NULL;
    if (!folder || !realpath(folder, inside))
        abort();
    if (tar_is_archive(reader))
        tar_extract(reader, folder, &(struct tar_budget){1 << 20, 100});
    nftw(outer, check_path, 16, FTW_PHYS);
    folder_remove(outer);
    reader_close(reader);
    return 0;
}
