#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static const Command *const COMMANDS[] = {
    &SAMPLE_COMMAND,   &RESUME_COMMAND,  &OPTIMIZE_COMMAND, &LAPLACE_COMMAND, &VARIATIONAL_COMMAND,
    &EVIDENCE_COMMAND, &COMPARE_COMMAND, &EXACT_COMMAND,    &PREDICT_COMMAND, &SUMMARY_COMMAND,
    &REPORT_COMMAND,   &PLOT_COMMAND,    &CHECK_COMMAND,    &LOGP_COMMAND,    NULL,
};

static void print_overview(FILE *stream) {
    fprintf(stream, "Posterity: Bayesian inference on Stan programs.\n\nUsage: posterity COMMAND [OPTION...]\n\n");
    for (const Command *const *command = COMMANDS; *command; command++)
        fprintf(stream, "  %-12s %s\n", (*command)->name, (*command)->summary);
    fprintf(stream, "\nExample:\n  %s\n\nposterity COMMAND --help lists a command's options.\n", COMMANDS[0]->example);
}

static int dispatch(int argc, const char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    for (const Command *const *command = COMMANDS; *command; command++) {
        if (strcmp(argv[1], (*command)->name) != 0)
            continue;
        Invocation call = {.command = *command, .argc = argc - 1, .argv = argv + 1};
        int status = (*command)->run(&call);
        invocation_free(&call);
        return status;
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2)
        return dispatch(3, (const char *[]){argv[0], argv[2], "--help", NULL});
    if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_overview(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        printf("posterity %s\n", posterity_version());
    } else if (strcmp(argv[1], "--manual") == 0) {
        print_manual(COMMANDS);
    } else if (strcmp(argv[1], "--completion") == 0) {
        print_completion(COMMANDS);
    } else {
        fprintf(stderr, "error: '%s' is not a command\n\n", argv[1]);
        print_overview(stderr);
        return EXIT_USAGE;
    }
    return EXIT_OK;
}

/* Large files are mapped. Their blocks are taken beforehand, but a file system that copies on write needs more later.
 */
static void report_lost_page(int number) {
    (void)number;
    static const char message[] = "error: a file in use could not be read or written: its disk is full or failing, "
                                  "or it was cut short\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILED);
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* a file past its limit is then an error like a full disk */
    signal(SIGBUS, report_lost_page);
    int status = ranks_run(dispatch, argc, (const char **)argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("error: cannot write the results");
        status = EXIT_FAILED;
    }
    pass_on_interruption();
    return status;
}
