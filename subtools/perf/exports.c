#include "subtools/perf/exports.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>

#include "lib/files.h"
#include "lib/intern.h"

struct section {
    size_t index;
    GElf_Shdr header;
    Elf_Data *data; /* NULL for one that is missing or empty */
};

struct exports {
    struct section symbols, names;
    size_t symbol_size;
    char *kept_symbols, *kept_names; /* what they are to hold */
};

static struct section section_at(Elf *elf, size_t index)
{
    struct section section = {.index = index};
    Elf_Scn *handle = elf_getscn(elf, index);
    Elf_Data *data = gelf_getshdr(handle, &section.header) ? elf_getdata(handle, NULL) : NULL;
    section.data = data && data->d_buf && data->d_size ? data : NULL;
    return section;
}

static struct section find_section(Elf *elf, unsigned type)
{
    GElf_Shdr header;
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(elf, handle));)
        if (gelf_getshdr(handle, &header) && header.sh_type == type)
            return section_at(elf, elf_ndxscn(handle));
    return (struct section){0};
}

static void keep_symbol(struct exports *exports, size_t index)
{
    const Elf_Data *symbols = exports->symbols.data, *names = exports->names.data;
    GElf_Sym symbol;
    if (index >= symbols->d_size / exports->symbol_size ||
        !gelf_getsym(exports->symbols.data, (int)index, &symbol) || symbol.st_name >= names->d_size)
        return;
    size_t at = index * exports->symbol_size;
    memcpy(exports->kept_symbols + at, (const char *)symbols->d_buf + at, exports->symbol_size);
    const char *name = (const char *)names->d_buf + symbol.st_name;
    memcpy(exports->kept_names + symbol.st_name, name,
           strnlen(name, names->d_size - symbol.st_name));
}

static void keep_relocated(struct exports *exports, Elf *elf)
{
    GElf_Shdr header;
    GElf_Rela rela;
    GElf_Rel rel;
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(elf, handle));) {
        if (!gelf_getshdr(handle, &header) || header.sh_link != exports->symbols.index)
            continue;
        Elf_Data *data = elf_getdata(handle, NULL);
        for (int i = 0; header.sh_type == SHT_RELA && gelf_getrela(data, i, &rela); i++)
            keep_symbol(exports, GELF_R_SYM(rela.r_info));
        for (int i = 0; header.sh_type == SHT_REL && gelf_getrel(data, i, &rel); i++)
            keep_symbol(exports, GELF_R_SYM(rel.r_info));
    }
}

/* The full table may have been partly stripped. */
static void keep_unrepeated(struct exports *exports, Elf_Data *full)
{
    AUTO(intern_free) struct intern extents = {0};
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(full, i, &symbol); i++) {
        const uint64_t extent[] = {symbol.st_value, symbol.st_size};
        intern_add(&extents, extent, sizeof(extent));
    }
    for (int i = 0; gelf_getsym(exports->symbols.data, i, &symbol); i++) {
        const uint64_t extent[] = {symbol.st_value, symbol.st_size};
        if (intern_find(&extents, extent, sizeof(extent)) == INTERN_NONE)
            keep_symbol(exports, i);
    }
}

static bool overwrite(int fd, const struct section *section, const char *bytes)
{
    return fd_write_at(fd, bytes, section->data->d_size, section->header.sh_offset);
}

static void blank(Elf *elf, int fd)
{
    struct section full = find_section(elf, SHT_SYMTAB);
    struct exports exports = {.symbols = find_section(elf, SHT_DYNSYM),
                              .symbol_size = gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT)};
    exports.names = section_at(elf, exports.symbols.header.sh_link);
    if (!full.data || !exports.symbols.data || !exports.names.data ||
        exports.names.index == full.header.sh_link)
        return;
    exports.kept_symbols = xcalloc(1, exports.symbols.data->d_size);
    exports.kept_names = xcalloc(1, exports.names.data->d_size);
    keep_relocated(&exports, elf);
    keep_unrepeated(&exports, full.data);
    /* In this order, a failure leaves no symbol with half a name. */
    if (overwrite(fd, &exports.symbols, exports.kept_symbols))
        overwrite(fd, &exports.names, exports.kept_names);
    free(exports.kept_symbols);
    free(exports.kept_names);
}

void exports_blank_repeated(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf)
        blank(elf, fd);
    elf_end(elf);
}
