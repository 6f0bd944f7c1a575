/* Names for PCI ids, from libpci and its database where this machine has them. The library is
 * loaded at the first question, since crucible's controller lacks it. */
#pragma once

#include "lib/alloc.h"

struct pci_names;

NEVER_NULL struct pci_names *pci_names_new(void);
void pci_names_delete(struct pci_names *names);

/* Both give hexadecimal ids for what has no name. The caller frees the text. */
NEVER_NULL char *pci_names_device(struct pci_names *names, int vendor, int device);
NEVER_NULL char *pci_names_class(struct pci_names *names, int class_and_subclass);
