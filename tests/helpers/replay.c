/* Feeds the named files to a fuzz target, so that its corpus is a test with any compiler. */
#include <stdio.h>
#include <string.h>

#include "lib/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

int main(int argc, char **argv)
{
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        size_t size;
        AUTO_FREE char *contents = file_read(argv[i], &size);
        if (!contents) {
            perror(argv[i]);
            return 1;
        }
        /* An exact fit lets a sanitizer see a read past the end. */
        AUTO_FREE uint8_t *data = xmalloc(size);
        memcpy(data, contents, size);
        LLVMFuzzerTestOneInput(data, size);
    }
    printf("replayed %d\n", argc - 1);
    return 0;
}
