/* A large program that exports its functions, as Node does, names each of them twice. */
#pragma once

/* In a copy made by slim_elf_write() whose full symbol table has the global symbols, zeroes the
 * dynamic ones but for those that name stubs. Zeros cost bzip2 next to nothing. */
void exports_blank_repeated(const char *path);
