/* A large program that exports its functions, as Node does, names each of them twice. */
#pragma once

/* In a copy made by slim_elf_write(), zeroes the dynamic symbols that the full table has too, but
 * for those that name stubs. Zeros cost bzip2 next to nothing. */
void exports_blank_repeated(const char *path);
