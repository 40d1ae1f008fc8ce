/* Posterity: Bayesian inference on Stan programs.
 *
 * A function that takes a PosterityError fills it when it returns NULL or false. Every `_free` takes NULL. An object
 * keeps alive whatever it was made from, so they can be freed in any order. Programs, models and fits never change,
 * and threads may share them. The library prints nothing and never exits. */
#ifndef POSTERITY_H
#define POSTERITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct {
    char message[4096]; /* ready to show; no final newline */
} PosterityError;

const char *posterity_version(void);

/* Frees a `char *` that the library returned. A `const char *` belongs to the object that it came from. */
void posterity_text_free(char *text);

/* ---- Programs: Stan text that has passed the type checker ---- */

typedef struct PosterityProgram PosterityProgram;

PosterityProgram *posterity_program_read(const char *path, PosterityError *error);
/* `name` stands for the file in messages, and `#include` looks in its folder. */
PosterityProgram *posterity_program_parse(const char *text, const char *name, PosterityError *error);
void posterity_program_free(PosterityProgram *program);

/* The file's name without its folder and ending, in letters, digits, `_` and `-`. */
const char *posterity_program_name(const PosterityProgram *program);
/* The text with its included files in place, so that it stands alone. */
char *posterity_program_text(const PosterityProgram *program, PosterityError *error);
/* NULL past the last one. */
const char *posterity_program_warning(const PosterityProgram *program, size_t index);

/* ---- Data and starting values: named arrays, each given once ---- */

typedef struct PosterityData PosterityData;

/* The last index runs fastest. Field 2 of the tuple t is named "t.2"; a complex number is a last size of 2. */
typedef struct {
    int rank;
    const size_t *sizes;
    const double *values;
} PosterityArray;

PosterityData *posterity_data_create(PosterityError *error);
void posterity_data_free(PosterityData *data);

/* From here on, large arrays of these data and of their models lie in nameless files in the folder, as far as it has
 * room, and take memory only while they are used. Such data and models serve one thread at a time. NULL is no folder.
 */
bool posterity_data_spill(PosterityData *data, const char *folder, PosterityError *error);

/* Adds the variables of a file in Stan's JSON format, or the columns of a CSV or TSV file. */
bool posterity_data_read(PosterityData *data, const char *path, PosterityError *error);
/* Adds a variable from text such as "theta=0.5" or "beta=[1, 2]". */
bool posterity_data_assign(PosterityData *data, const char *assignment, PosterityError *error);
/* Adds a copy of an array. */
bool posterity_data_set(PosterityData *data, const char *name, PosterityArray array, PosterityError *error);
/* The array lasts as long as the data. */
bool posterity_data_get(const PosterityData *data, const char *name, PosterityArray *array, PosterityError *error);

/* A column of a table, such as a data frame. A model takes the columns that its data block names; see docs/data.md. */
typedef struct {
    const char *table; /* for messages; columns of one table share their rows */
    const char *name;
    size_t rows;
    const double *values;      /* NaN is a missing value. With labels, these are codes: 1 for the first label */
    const char *const *labels; /* NULL for numbers; otherwise distinct, in UTF-8 */
    size_t label_count;
    bool ordered; /* the labels keep their order, and unused ones their place; otherwise those in use are sorted */
} PosterityTableColumn;

/* Adds a copy of a column. */
bool posterity_data_add_column(PosterityData *data, PosterityTableColumn column, PosterityError *error);
/* Fills a variable from a column of another name, or a matrix from several. The name "1" is a column of ones. */
bool posterity_data_select(PosterityData *data, const char *name, size_t count, const char *const *columns,
                           PosterityError *error);

/* ---- Models: a program bound to its data ---- */

typedef struct PosterityModel PosterityModel;

/* Processes that run the same build, and a way for them to talk, such as MPI; see docs/large-data.md. Bytes arrive in
 * order, each call returns once its bytes may be used again, and a call that fails must end all the processes. */
typedef struct {
    int rank, count; /* the count is at least 2 */
    void *context;
    void (*send)(void *context, int to, const void *bytes, size_t size);
    void (*receive)(void *context, int from, void *bytes, size_t size);
    void (*broadcast)(void *context, void *bytes, size_t size); /* from rank 0; every rank calls it */
    const char *scratch; /* NULL, or the folder into which posterity_resume spills the data */
} PosterityRanks;

/* Zeros are the defaults. */
typedef struct {
    uint64_t seed;               /* for random draws in transformed data */
    const char *instruction_set; /* "avx512", "avx2" or "baseline"; NULL is the best that the processor has */
    /* Receives each line that the program prints, from any thread. */
    void (*print)(void *context, const char *line);
    void *print_context;
    /* On rank 0, lets the other ranks share the model's rows or chains. They must outlive the model and its fits, and
     * all models with the same ranks serve one thread at a time. */
    const PosterityRanks *ranks;
} PosterityModelOptions;

/* What the ranks other than 0 call, with their own `ranks` and perhaps `print`. It returns once rank 0 has freed its
 * models and dismissed them. After a failure the others would wait for ever, so end them all. */
bool posterity_ranks_serve(const PosterityModelOptions *options, PosterityError *error);
void posterity_ranks_dismiss(const PosterityRanks *ranks);

/* The data and the options may be NULL. The model does not see what is added to the data later. */
PosterityModel *posterity_model_create(PosterityProgram *program, PosterityData *data,
                                       const PosterityModelOptions *options, PosterityError *error);
void posterity_model_free(PosterityModel *model);

/* What was done with the data unasked, a sentence at a time. NULL past the last one. */
const char *posterity_model_note(const PosterityModel *model, size_t index);

/* A variable of the data block, with NaN for what is missing. The array lasts as long as the model. */
bool posterity_model_get(const PosterityModel *model, const char *name, PosterityArray *array, PosterityError *error);

/* Of the unconstrained space, whose coordinates are Stan's. */
size_t posterity_model_dimension(const PosterityModel *model);
/* How many columns the parameters block fills. */
size_t posterity_model_parameter_count(const PosterityModel *model);
/* The same with the transformed parameters and generated quantities. */
size_t posterity_model_column_count(const PosterityModel *model);

/* For `count` unconstrained points, one after another: the log density with every constant and the Jacobian, its
 * gradient, and the parameters' values. The last two may be NULL. A rejected point gets -INFINITY and a NaN gradient.
 */
bool posterity_log_density(const PosterityModel *model, size_t count, const double *points, double *log_densities,
                           double *gradients, double *parameters, PosterityError *error);
/* Every column of a draw at each point, in CSV order. Random draws follow from the model's seed and the point's place
 * in the list. Rejected generated quantities are NaN. */
bool posterity_generate(const PosterityModel *model, size_t count, const double *points, double *columns,
                        PosterityError *error);
/* Says which statement makes the log density or its gradient infinite or NaN at a point, and on what value. */
void posterity_explain(const PosterityModel *model, const double *point, PosterityError *reason);

typedef struct {
    double ns_per_batch, ns_per_gradient;
} PosterityTiming;

/* Times a full batch of different points on one thread: those given, then others close to them. */
bool posterity_time_gradient(const PosterityModel *model, size_t count, const double *points, PosterityTiming *timing,
                             PosterityError *error);

/* ---- Models whose log density is a function of your own ---- */

/* Set one of the two functions. They are given finite points only, and answer -INFINITY or NaN outside the support.
 * The gradient is NULL when it is not wanted. */
typedef struct {
    size_t dimension;
    const char *const *names; /* one for each coordinate; NULL makes them the vector x */
    double (*point)(void *context, const double *x, double *gradient);
    /* Up to 8 points, one after another, as are their gradients. Returning false ends the run with an error. */
    bool (*batch)(void *context, size_t count, const double *points, double *log_densities, double *gradients);
    void *context;     /* must outlive the model and its fits */
    bool has_gradient; /* otherwise the gradient is always NULL, and is found by central differences */
    bool concurrent;   /* whether calls may overlap. Either way they can come from any thread */
} PosterityDensity;

/* Its evidence is the integral of the density. What needs prior and likelihood apart, such as an MLE, is refused. */
PosterityModel *posterity_model_from_density(const PosterityDensity *density, PosterityError *error);

/* ---- Prior and likelihood ---- */

typedef enum { POSTERITY_PRIOR = 1, POSTERITY_LIKELIHOOD } PosteritySide;

/* Puts what a line of the program adds to the target on one side. This is the one call that changes a model: make it
 * before anything that needs the split. */
bool posterity_model_settle(PosterityModel *model, int line, PosteritySide side, PosterityError *error);
/* Each statement's side, and whether the prior is proper: for people, and as one JSON object. */
char *posterity_split_text(const PosterityModel *model, PosterityError *error);
char *posterity_split_json(const PosterityModel *model, PosterityError *error);

/* ---- What every method takes ---- */

enum { POSTERITY_AUTOMATIC = -1 };

typedef struct {
    const char *stage;
    size_t done, total; /* over all stages; the total can grow, and is 0 where it cannot be foreseen */
    size_t divergences;
} PosterityProgress;

/* Zeros are the defaults. */
typedef struct {
    uint64_t seed;
    int threads; /* at most; 0 is one for each processor. The result does not depend on it */
    /* Chains take these starts in turn. A parameter that a start leaves out starts at random. */
    const PosterityData *const *inits;
    size_t init_count;
    /* Called on the calling thread about 20 times a second. Returning false stops the run: with an unfinished fit if it
     * is sampling and every chain has draws, and otherwise with an error. */
    bool (*progress)(void *context, const PosterityProgress *progress);
    void *progress_context;
} PosterityRun;

/* ---- Fits: the draws that a method made, and what it has to say of them ---- */

typedef struct PosterityFit PosterityFit;

typedef enum {
    POSTERITY_METHOD, /* lp__ and the method's other columns, which come first */
    POSTERITY_PARAMETER,
    POSTERITY_TRANSFORMED_PARAMETER,
    POSTERITY_GENERATED_QUANTITY,
} PosterityRole;

/* What cannot be estimated is NaN. */
typedef struct {
    double mean, mcse, sd;
    double q5, q50, q95;
    double ess_bulk, ess_tail, rhat;
} PosteritySummary;

typedef struct {
    const char *name;     /* as in Stan CSV: "a.1.2" */
    const char *label;    /* as people write it: "a[1,2]" */
    const char *variable; /* "a" */
    PosterityRole role;
    bool integer;
    const double *draws, *warmup; /* chain after chain; `warmup` is NULL unless it was kept */
    PosteritySummary summary;     /* all NaN for a method's column */
} PosterityColumn;

typedef struct {
    size_t columns, chains;
    size_t draws, warmup; /* rows held for each chain */
} PosterityShape;

void posterity_fit_free(PosterityFit *fit);
PosterityShape posterity_fit_shape(const PosterityFit *fit);
/* The index must be below the number of columns. All columns' draws lie in one array, in order. */
PosterityColumn posterity_fit_column(const PosterityFit *fit, size_t index);
/* Borrowed from the fit. NULL if the fit was imported. */
PosterityModel *posterity_fit_model(const PosterityFit *fit);
bool posterity_fit_converged(const PosterityFit *fit);
/* False if the run was stopped before it had all its draws. */
bool posterity_fit_finished(const PosterityFit *fit);
/* That of the run which made it. */
uint64_t posterity_fit_seed(const PosterityFit *fit);

/* The table and the verdict, for people. Long arrays are folded unless `all` is set. */
char *posterity_fit_text(const PosterityFit *fit, bool all, PosterityError *error);
/* The same as one JSON object. `folder` is recorded as "output" unless it is NULL. */
char *posterity_fit_json(const PosterityFit *fit, const char *folder, PosterityError *error);

/* ---- Fit folders ---- */

/* A folder that is held for one fit. Claim it before the run, to learn early that it cannot be written. */
typedef struct PosterityFolder PosterityFolder;

typedef enum {
    POSTERITY_FOLDER_NEW,     /* it must be missing or empty */
    POSTERITY_FOLDER_REPLACE, /* or hold a fit, which stays until the new one is written in full */
    POSTERITY_FOLDER_FRESH,   /* the first of path, path-2, path-3, ... that is missing */
    POSTERITY_FOLDER_RESUME,  /* it must hold a run that has not finished */
} PosterityFolderMode;

PosterityFolder *posterity_folder_claim(const char *path, PosterityFolderMode mode, PosterityError *error);
const char *posterity_folder_path(const PosterityFolder *folder);
/* Removes the folder if claiming made it, and it holds neither a fit nor a run to resume. */
void posterity_folder_free(PosterityFolder *folder);

bool posterity_fit_save(const PosterityFit *fit, PosterityFolder *folder, int threads, PosterityError *error);
/* Also rebuilds the model, from the folder's copies of the program and the data. */
PosterityFit *posterity_fit_load(const char *path, int threads, PosterityError *error);
/* Reads the CSV files of one CmdStan run, a chain from each. The fit has no model, so it can be summarised and drawn,
 * but not saved, compared or predicted from. */
PosterityFit *posterity_fit_import(size_t count, const char *const *paths, int threads, PosterityError *error);

/* ---- Markov chain Monte Carlo ---- */

typedef enum { POSTERITY_NUTS, POSTERITY_METROPOLIS } PosterityAlgorithm;

typedef struct {
    PosterityRun run;
    PosterityAlgorithm algorithm;
    /* Metropolis tunes a random walk, unless one of these is set: the sd of a fixed normal step on the declared scale,
     * or the NAME of the program's own functions NAME_rng and NAME_lpdf. */
    double proposal_sd;
    const char *proposal;
    int chains;
    long draws, warmup;       /* for each chain, or POSTERITY_AUTOMATIC */
    int max_depth;            /* of a NUTS tree */
    double target_acceptance; /* 0 lets the sampler choose */
    bool keep_warmup;
} PosteritySampleOptions;

PosteritySampleOptions posterity_sample_defaults(void);
PosterityFit *posterity_sample(PosterityModel *model, const PosteritySampleOptions *options, PosterityError *error);

/* What a run of chains records, and where. Zeros are the defaults. */
typedef struct {
    const char *keep; /* variables' names joined by commas; NULL is all */
    long thin;        /* one iteration in this many is recorded; `draws` counts iterations */
    /* Where the fit will be saved. A long run leaves there what posterity_resume needs, until a finished fit is saved,
     * and keeps a very large table there and not in memory. */
    PosterityFolder *folder;
    double checkpoint_seconds; /* 0 is 5 */
} PosterityRecording;

PosterityFit *posterity_sample_recorded(PosterityModel *model, const PosteritySampleOptions *options,
                                        const PosterityRecording *recording, PosterityError *error);
/* Finishes the run in a folder claimed with POSTERITY_FOLDER_RESUME; save the fit there. The run and the options may be
 * NULL, and only their threads and callbacks are used. */
PosterityFit *posterity_resume(PosterityFolder *folder, const PosterityRun *run, const PosterityModelOptions *options,
                               PosterityError *error);

/* ---- Point estimates ---- */

typedef struct {
    PosterityRun run;
    int starts;
    bool mle; /* leave the priors out */
    /* NULL, or parameters' names joined by commas: maximise the evidence over these, with the rest integrated out. */
    const char *marginal;
} PosterityOptimizeOptions;

PosterityOptimizeOptions posterity_optimize_defaults(void);
/* The fit's one draw is the maximum on the declared scale. Fails if there is none. */
PosterityFit *posterity_optimize(PosterityModel *model, const PosterityOptimizeOptions *options, PosterityError *error);

typedef struct {
    double value, standard_error;
} PosterityEstimate;

/* Of a column, as numbered by posterity_fit_column. What the fit does not have is NaN. */
PosterityEstimate posterity_fit_estimate(const PosterityFit *fit, size_t index);

/* ---- Approximate posteriors ---- */

typedef enum {
    POSTERITY_FAMILY_AUTOMATIC, /* full-rank up to 100 dimensions, then mean-field */
    POSTERITY_MEAN_FIELD,
    POSTERITY_FULL_RANK,
    POSTERITY_PATHFINDER,
    POSTERITY_LAPLACE,
} PosterityFamily;

typedef struct {
    PosterityRun run;
    PosterityFamily family;
    long draws;
} PosterityApproximateOptions;

PosterityApproximateOptions posterity_approximate_defaults(void);
PosterityFit *posterity_approximate(PosterityModel *model, const PosterityApproximateOptions *options,
                                    PosterityError *error);

/* ---- Evidence, and comparing models ---- */

/* Figures about one model or several, without draws. */
typedef struct PosterityReport PosterityReport;

void posterity_report_free(PosterityReport *report);
/* A figure of the model at that index, by its key in the JSON, such as "log_evidence". NaN if there is none. */
double posterity_report_number(const PosterityReport *report, size_t model, const char *key);
bool posterity_report_reliable(const PosterityReport *report);
char *posterity_report_text(const PosterityReport *report, PosterityError *error);
char *posterity_report_json(const PosterityReport *report, PosterityError *error);

typedef enum {
    POSTERITY_EVIDENCE_AUTOMATIC, /* exact where possible, otherwise bridge sampling */
    POSTERITY_EVIDENCE_EXACT,
    POSTERITY_EVIDENCE_BRIDGE,
    POSTERITY_EVIDENCE_SMC,
    POSTERITY_EVIDENCE_PRIOR, /* the mean likelihood of draws from the prior */
    POSTERITY_EVIDENCE_LAPLACE,
} PosterityEvidenceMethod;

/* Zeros are the defaults. */
typedef struct {
    PosterityRun run;
    PosterityEvidenceMethod method;
    long draws;              /* or particles, in all */
    const PosterityFit *fit; /* of the same model; bridge sampling uses its chains if it can */
} PosterityEvidenceOptions;

/* Fails for an improper prior. */
PosterityReport *posterity_evidence(PosterityModel *model, const PosterityEvidenceOptions *options,
                                    PosterityError *error);
/* Bayes factors, probabilities at equal prior odds, and PSIS-LOO, for posterior draws of models of the same data. */
PosterityReport *posterity_compare(size_t count, const PosterityFit *const *fits, const char *const *names,
                                   const PosterityRun *run, PosterityError *error);

/* The log likelihood of each observation, draw after draw through the chains. */
double *posterity_log_likelihood(const PosterityFit *fit, const PosterityRun *run, size_t *observations,
                                 PosterityError *error);
void posterity_numbers_free(double *numbers);

/* ---- Exact posteriors ---- */

typedef struct {
    PosterityRun run;
    long draws; /* independent ones, in one chain */
} PosterityExactOptions;

/* The parameters' summaries are exact, and the fit's JSON has the distributions by name and the evidence. Fails, naming
 * the statement in the way, for a model that has no closed form. */
PosterityExactOptions posterity_exact_defaults(void);
PosterityFit *posterity_exact(PosterityModel *model, const PosterityExactOptions *options, PosterityError *error);

/* ---- Prediction ---- */

/* Zeros are the defaults. */
typedef struct {
    PosterityRun run;
    const PosterityFit *fit;   /* the parameters' draws or estimate; NULL draws them from the prior */
    const PosterityData *data; /* new inputs; what they leave out keeps its value. May be NULL */
    long draws;                /* from the prior or at an estimate; 0 is 4000 */
} PosterityPredictOptions;

/* Draws the observed variables, under their own names, and runs the generated quantities. The model is the fit's, or
 * one with the same parameters. */
PosterityFit *posterity_predict(PosterityModel *model, const PosterityPredictOptions *options, PosterityError *error);
/* A model of another program with the same data, such as one with new generated quantities. */
PosterityModel *posterity_model_with_program(const PosterityModel *model, PosterityProgram *program,
                                             PosterityError *error);

/* ---- Pictures ---- */

typedef struct {
    const PosterityFit *const *fits; /* up to 8; the pictures are of the first, with the others laid over it */
    const char *const *names;        /* for the page's title, and for fits of the same method; may be NULL */
    size_t fit_count;
    const char *const *variables; /* such as "a" or "a[1,2]"; with none, the worst are shown, then the first */
    size_t variable_count;
    bool dark;
} PosterityPictures;

/* Is within the first 100 bytes of every picture. */
#define POSTERITY_PICTURE_MARK "made-by-posterity"

/* The kinds of figure; NULL past the last. */
const char *posterity_figure_name(size_t index);
/* One figure as SVG. Unless `remarks` is NULL, it receives text to free, with a line for each thing left out. */
char *posterity_figure(const PosterityPictures *request, const char *name, char **remarks, PosterityError *error);
/* One HTML page with the verdict, the table and every figure that suits the fit. */
char *posterity_page(const PosterityPictures *request, PosterityError *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
