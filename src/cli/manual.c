/* The man page and the shell's completion, from the tables that the commands read their options with. */
#include <stdio.h>

#include "cli.h"

/* A command's tables exist only while it runs, so each is run up to the point where it would read its options. */
static void describe(const Command *command, OptionVisitor *visit) {
    command->run(&(Invocation){.command = command, .visit = visit});
}

static void print_roff(const char *before, const char *text, const char *after) {
    printf("%s\\&", before);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            putchar('\\');
        putchar(*text == '\\' ? 'e' : *text);
    }
    fputs(after, stdout);
}

static void print_entry(const struct poptOption *option) {
    print_roff(".TP\n\\fB\\-\\-", option->longName, "\\fR");
    if (option->argDescrip)
        print_roff(" \\fI", option->argDescrip, "\\fR");
    print_roff("\n", option->descrip, "\n");
}

void print_manual(const Command *const *commands) {
    printf(".TH POSTERITY 1 \"\" \"Posterity %s\"\n"
           ".SH NAME\nposterity \\- Bayesian inference on Stan programs\n"
           ".SH SYNOPSIS\n.B posterity\n.I COMMAND\n.RI [ OPTION ...]\n.SH COMMANDS\n",
           posterity_version());
    for (; *commands; commands++) {
        print_roff(".SS ", (*commands)->name, " ");
        print_roff("", (*commands)->operands, "\n");
        print_roff("", (*commands)->summary, ".\n");
        describe(*commands, print_entry);
        print_roff(".PP\nExample:\n.B ", (*commands)->example, "\n");
    }
    printf(".SH EXIT STATUS\n.TP\n%d\nThe command did its job. The verdict says whether the draws are good.\n"
           ".TP\n%d\nA bad model, bad data or a failed run\n.TP\n%d\nBad usage\n",
           EXIT_OK, EXIT_FAILED, EXIT_USAGE);
}

static void print_word(const struct poptOption *option) {
    printf(" --%s", option->longName);
}

void print_completion(const Command *const *commands) {
    puts("_posterity() {\n    local words= word=${COMP_WORDS[COMP_CWORD]}\n    case ${COMP_WORDS[1]} in");
    for (const Command *const *command = commands; *command; command++) {
        printf("    %s) words='--help", (*command)->name);
        describe(*command, print_word);
        puts("' ;;");
    }
    fputs("    esac\n    [[ $word == -* ]] || words=\n    [[ $COMP_CWORD == 1 ]] && words='help --version", stdout);
    for (; *commands; commands++)
        printf(" %s", (*commands)->name);
    puts("'\n    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\ncomplete -o default -F _posterity posterity");
}
