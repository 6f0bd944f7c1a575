#include "views/html/pci_names.h"

#include <dlfcn.h>
#include <pci/pci.h>
#include <setjmp.h>
#include <stdbool.h>

#define LOCAL_NAMES_ONLY (PCI_LOOKUP_NO_NUMBERS | PCI_LOOKUP_NO_HWDB)

struct pci_names {
    bool tried, broken;
    void *library;
    struct pci_access *access;
    __typeof__(pci_lookup_name) *lookup;
    __typeof__(pci_cleanup) *cleanup;
};

static _Thread_local jmp_buf escape;

/* libpci would end the program over a damaged database. */
__attribute__((noreturn)) static void on_error(char *format, ...)
{
    (void)format;
    longjmp(escape, 1);
}

static void on_message(char *format, ...)
{
    (void)format;
}

static void load(struct pci_names *names)
{
    names->tried = true;
    names->library = dlopen("libpci.so.3", RTLD_NOW | RTLD_LOCAL);
    if (!names->library)
        return;
    __typeof__(pci_alloc) *allocate = dlsym(names->library, "pci_alloc");
    names->lookup = dlsym(names->library, "pci_lookup_name");
    names->cleanup = dlsym(names->library, "pci_cleanup");
    if (!allocate || !names->lookup || !names->cleanup)
        return;
    /* No pci_init(): it looks for buses, and the devices are another machine's. */
    names->access = allocate();
    names->access->error = on_error;
    names->access->warning = names->access->debug = on_message;
}

static char *look_up(struct pci_names *names, int what, int first, int second)
{
    if (!names->tried)
        load(names);
    if (!names->access || names->broken)
        return NULL;
    if (setjmp(escape)) {
        names->broken = true;
        return NULL;
    }
    char buffer[256];
    const char *name = names->lookup(names->access, buffer, sizeof(buffer), what | LOCAL_NAMES_ONLY,
                                     first, second);
    return name ? xstrdup(name) : NULL;
}

char *pci_names_device(struct pci_names *names, int vendor, int device)
{
    AUTO_FREE char *maker = look_up(names, PCI_LOOKUP_VENDOR, vendor, 0);
    AUTO_FREE char *model = look_up(names, PCI_LOOKUP_DEVICE, vendor, device);
    if (!maker)
        return xasprintf("Device %04x:%04x", vendor, device);
    return model ? xasprintf("%s %s", maker, model) : xasprintf("%s device %04x", maker, device);
}

char *pci_names_class(struct pci_names *names, int class_and_subclass)
{
    char *name = look_up(names, PCI_LOOKUP_CLASS, class_and_subclass, 0);
    return name ? name : xasprintf("Class %04x", class_and_subclass);
}

struct pci_names *pci_names_new(void)
{
    return xcalloc(1, sizeof(struct pci_names));
}

void pci_names_delete(struct pci_names *names)
{
    if (names->access)
        names->cleanup(names->access);
    if (names->library)
        dlclose(names->library);
    free(names);
}
