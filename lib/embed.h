/* Builds a file into the executable as a NUL-terminated `const char name[]`. The path is
 * relative to the top of the source tree. Objects in views/ are rebuilt when a file in
 * views/assets/ changes. */
#pragma once

#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata." #name ",\"a\"\n" #name ":\n.incbin \"" path                    \
            "\"\n.byte 0\n.popsection");                                                           \
    extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT */
