#include "lib/sysroot.h"

#include "lib/files.h"
#include "lib/text.h"

static const char *root(void)
{
    const char *folder = getenv("KERNELTOOLS_SYSROOT");
    return folder ? folder : "";
}

bool sysroot_is_replaced(void)
{
    return *root();
}

PRINTF_LIKE(1, 0) static char *rooted(const char *format, va_list args)
{
    AUTO_FREE char *path = xvasprintf(format, args);
    return xasprintf("%s%s", root(), path);
}

PRINTF_LIKE(1, 0) static char *read_text(const char *format, va_list args)
{
    AUTO_FREE char *path = rooted(format, args);
    char *text = file_read(path, NULL);
    if (text)
        text_trim(text);
    return text;
}

char *sysroot_path(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *path = rooted(format, args);
    va_end(args);
    return path;
}

char *sysroot_text(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = read_text(format, args);
    va_end(args);
    return text;
}

bool sysroot_int(int64_t *value, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = read_text(format, args);
    va_end(args);
    return text && text_to_int(text, value);
}

void sysroot_list(const char *folder, struct strlist *names)
{
    AUTO_FREE char *path = sysroot_path("%s", folder);
    folder_list(path, names);
}
