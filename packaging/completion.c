#include <stdio.h>

#include "packaging/generate.h"

/* Bash splits "--name=value" at the equals sign, and a list is completed after its last comma. */
static const char shared_function[] =
    "_kerneltools_word() {\n"
    "    word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    if [[ $word == = ]]; then\n"
    "        word=\n"
    "    elif [[ $option == = ]]; then\n"
    "        option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    elif [[ $word == -* ]]; then\n"
    "        option=\n"
    "    fi\n"
    "}\n\n"
    "_kerneltools_offer() {\n"
    "    local last=${word##*,}\n"
    "    mapfile -t COMPREPLY < <(compgen -P \"${word%\"$last\"}\" -W \"$1\" -- \"$last\")\n"
    "}\n";

static void print_words(const char *const *words)
{
    for (; *words; words++)
        printf(" %s", *words);
}

static void print_value_case(const struct option_spec *spec)
{
    if (spec->kind == OPTION_SWITCH && !spec->fallback)
        return;
    printf("    --%s) _kerneltools_offer '", spec->name);
    if (spec->kind == OPTION_SWITCH)
        printf("ON OFF");
    else if (spec->choices)
        print_words(spec->choices);
    puts("' ;;");
}

static void print_command(const struct command *command)
{
    printf("\n_%s() {\n    local word option\n    _kerneltools_word\n    case $option in\n",
           command->name);
    for (const struct option_group *const *group = command->groups; *group; group++)
        for (const struct option_spec *spec = (*group)->specs; spec->name; spec++)
            print_value_case(spec);

    printf("    *)\n        COMPREPLY=()\n        if [[ $word == -* ]]; then\n"
           "            _kerneltools_offer '--help --version");
    for (const struct option_group *const *group = command->groups; *group; group++)
        for (const struct option_spec *spec = (*group)->specs; spec->name; spec++)
            printf(" --%s", spec->name);
    puts("'");
    if (command->verbs) {
        printf("        elif ((COMP_CWORD == 1)); then\n            _kerneltools_offer '");
        print_words(command->verbs);
        puts("'");
    }
    printf("        fi\n        ;;\n    esac\n}\ncomplete -o default -F _%s %s\n", command->name,
           command->name);
}

void print_completion(const struct command *const *commands)
{
    printf("# Bash completion for kerneltools, generated from its option tables.\n\n%s",
           shared_function);
    for (; *commands; commands++)
        print_command(*commands);
}
