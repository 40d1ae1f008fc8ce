/* What the commands share. Each command is a file with one `Command`, which main.c lists. Its options are a table for
 * popt, which includes the tables of the groups that it takes. */
#pragma once

#include <string.h>

#include <popt.h>

#include "posterity.h"

enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };
enum { OPTIONS_MAX = 64 }; /* of one command */

typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    const char *operands; /* for the usage line: "MODEL" */
    int operands_least, operands_most;
    const char *summary; /* one line, for the list of commands */
    const char *example;
    int (*run)(Invocation *call); /* returns the exit status */
} Command;

extern const Command CHECK_COMMAND, SAMPLE_COMMAND, RESUME_COMMAND, LOGP_COMMAND, EXACT_COMMAND, PREDICT_COMMAND;
extern const Command OPTIMIZE_COMMAND, LAPLACE_COMMAND, VARIATIONAL_COMMAND, EVIDENCE_COMMAND, COMPARE_COMMAND;
extern const Command SUMMARY_COMMAND, REPORT_COMMAND, PLOT_COMMAND;

/* ---- options.c ---- */

/* An option that takes a value, as the texts given for it in order. It starts as NULL, and main frees it. */
typedef const char **Option;

#define VALUE_OPTION(name, option, placeholder, help)                                                                  \
    { name, '\0', POPT_ARG_ARGV, option, 0, help, placeholder }
#define FLAG_OPTION(name, flag, help)                                                                                  \
    { name, '\0', POPT_ARG_NONE, flag, 0, help, NULL }
#define OPTION_GROUP(table, title)                                                                                     \
    { NULL, '\0', POPT_ARG_INCLUDE_TABLE, table, 0, title, NULL }
/* Copies a group's table into the group, and does not compile if their sizes differ. */
#define SET_TABLE(kept, table)                                                                                         \
    memcpy(kept, table, sizeof(char[sizeof(kept) == sizeof(table) ? (int)sizeof(table) : -1]))

typedef void OptionVisitor(const struct poptOption *option);

struct Invocation {
    const Command *command;
    OptionVisitor *visit; /* if set, the command shows it each option and does nothing else */
    int argc;
    const char **argv;
    poptContext context;
    const char **operands;
    int operand_count;
    int status; /* becomes EXIT_USAGE at the first bad option */
    Option given[OPTIONS_MAX];
    int given_count;
};

/* False when the command should return call->status at once: after bad usage or --help. */
bool parse_options(Invocation *call, struct poptOption *table);
void invocation_free(Invocation *call);

/* Says what is wrong and sets call->status, unless something was wrong already. Returns EXIT_USAGE. */
int usage_error(Invocation *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These take the last value given, or else the fallback. A bad value is a usage error. */
const char *option_text(Option option);
long long option_whole(Invocation *call, const char *name, Option option, long long least, long long most,
                       long long fallback);
double option_real(Invocation *call, const char *name, Option option, double above, double below, double fallback);
/* The value's place among the names, which end with NULL; -1 when none was given. */
int option_choice(Invocation *call, const char *name, Option option, const char *const *names);

/* ---- inputs.c: the model and its data ---- */

typedef struct {
    Option data, set, columns, labels, seed, instruction_set, prior_lines, likelihood_lines;
    struct poptOption table[9];
    PosterityModelOptions model;
} Inputs;

struct poptOption *inputs_options(Inputs *inputs);
/* Checks the options, and picks a seed if none was given. */
void inputs_read_options(Inputs *inputs, Invocation *call);

static inline bool inputs_have_data(const Inputs *inputs) {
    return inputs->data || inputs->set || inputs->columns || inputs->labels;
}
/* The variables of all the files, and of --set, --columns and --labels. */
PosterityData *read_data(const Inputs *inputs, PosterityError *error);

/* These show the program's warnings, and any error. */
PosterityProgram *open_program(const char *path);
PosterityModel *open_model(const Inputs *inputs, PosterityProgram *program);
/* Applies --prior-line and --likelihood-line. open_model does so itself. */
bool settle_lines(const Inputs *inputs, PosterityModel *model, PosterityError *error);

/* ---- fitting.c: all that a method's command does but the method ---- */

typedef struct {
    Inputs inputs;
    Option init, threads, output;
    int overwrite, json, all;
    const char *ending;        /* of the default folder's name, if it is not "fit" */
    PosterityModel *model;     /* borrowed; if set, the first operand is not opened */
    PosterityFolder **claimed; /* if set, receives the folder before the method runs */
    struct poptOption run_table[3], output_table[5], table[4];
} Fitting;

struct poptOption *fitting_options(Fitting *fitting);

typedef PosterityFit *Method(PosterityModel *model, const PosterityRun *run, const void *settings,
                             PosterityError *error);

/* Builds the model of the first operand, claims the folder, runs the method with a progress bar, then saves and shows
 * the fit. Returns the exit status, at once if an option was bad. */
int fitting_run(Fitting *fitting, Invocation *call, Method *method, const void *settings);

/* The value of --threads. */
int fitting_threads(const Fitting *fitting, Invocation *call);
/* The results are shown even if they cannot be saved. `start` is by seconds_now. Returns the exit status. */
int save_and_show(const Fitting *fitting, const PosterityFit *fit, PosterityFolder *folder, int threads, double start);

/* ---- manual.c: the lists end with NULL ---- */

void print_manual(const Command *const *commands);
void print_completion(const Command *const *commands);

/* ---- ranks.c ---- */

/* Runs the command, unless this process is to serve another rank that does. Returns the exit status. */
int ranks_run(int (*command)(int argc, const char **argv), int argc, const char **argv);
const PosterityRanks *ranks_in_use(void); /* NULL for one process */
/* Names the folder from which the run can be resumed, should the job be ended. Accepts NULL. */
void ranks_note_folder(const PosterityFolder *folder);

/* ---- terminal.c ---- */

/* Returns EXIT_FAILED. */
int show_error(const PosterityError *error);
/* A print callback for the library: the model's own output goes to stderr, so stdout holds results alone. */
void show_printed(void *context, const char *line);

typedef struct {
    bool terminal, shown;
    double start;
    size_t first_done; /* the work done before this process; SIZE_MAX takes the first report for it */
} ProgressBar;

/* From here on, the first Ctrl-C asks the run to stop and the second ends the process. */
ProgressBar progress_start(void);
/* A progress callback for the library; the context is the bar. */
bool progress_update(void *context, const PosterityProgress *progress);
void progress_end(ProgressBar *bar);
/* Ends the process by the signal that asked it to stop, if one did, so that a calling script stops too. */
void pass_on_interruption(void);

double seconds_now(void);
