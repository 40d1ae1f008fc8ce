#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "cli.h"

struct poptOption *inputs_options(Inputs *inputs) {
    const struct poptOption table[] = {
        VALUE_OPTION("data", &inputs->data, "FILE", "the data, as CSV, TSV or Stan's JSON; may be repeated"),
        VALUE_OPTION("set", &inputs->set, "name=value", "one more variable of the data; may be repeated"),
        VALUE_OPTION("columns", &inputs->columns, "name=a,b",
                     "fill a matrix, or a variable of another name, from these columns"),
        VALUE_OPTION("labels", &inputs->labels, "name=a,b", "the order of a text column's labels (default: sorted)"),
        VALUE_OPTION("seed", &inputs->seed, "N", "for all random numbers (default: a new one)"),
        VALUE_OPTION("instruction-set", &inputs->instruction_set, "NAME",
                     "avx512, avx2 or baseline (default: the best that the processor has)"),
        VALUE_OPTION("prior-line", &inputs->prior_lines, "N", "count what this line adds as prior; may be repeated"),
        VALUE_OPTION("likelihood-line", &inputs->likelihood_lines, "N", "or as likelihood"),
        POPT_TABLEEND};
    return SET_TABLE(inputs->table, table);
}

/* Short enough to type, and to fit the integers of R and CmdStan. */
static long long new_seed(void) {
    unsigned bits;
    if (getentropy(&bits, sizeof bits) != 0)
        bits = (unsigned)time(NULL);
    return bits % 1000000000;
}

static void check_assignments(Invocation *call, const char *name, Option option) {
    for (Option text = option; text && *text; text++)
        if (**text == '=' || !strchr(*text, '=') || !strchr(*text, '=')[1])
            usage_error(call, "--%s takes name=value, not '%s'", name, *text);
}

void inputs_read_options(Inputs *inputs, Invocation *call) {
    check_assignments(call, "set", inputs->set);
    check_assignments(call, "columns", inputs->columns);
    check_assignments(call, "labels", inputs->labels);
    const char *set = option_text(inputs->instruction_set);
    if (set && strcmp(set, "avx512") != 0 && strcmp(set, "avx2") != 0 && strcmp(set, "baseline") != 0)
        usage_error(call, "--instruction-set takes avx512, avx2 or baseline, not '%s'", set);
    for (Option line = inputs->prior_lines; line && *line; line++)
        option_whole(call, "prior-line", (const char *[]){*line, NULL}, 1, INT_MAX, 0);
    for (Option line = inputs->likelihood_lines; line && *line; line++)
        option_whole(call, "likelihood-line", (const char *[]){*line, NULL}, 1, INT_MAX, 0);
    inputs->model = (PosterityModelOptions){
        .seed = (uint64_t)option_whole(call, "seed", inputs->seed, 0, LLONG_MAX, new_seed()),
        .instruction_set = set,
        .print = show_printed,
        .ranks = ranks_in_use(),
    };
}

PosterityProgram *open_program(const char *path) {
    PosterityError error;
    PosterityProgram *program = posterity_program_read(path, &error);
    if (!program)
        show_error(&error);
    for (size_t i = 0; program && posterity_program_warning(program, i); i++)
        fprintf(stderr, "%s\n", posterity_program_warning(program, i));
    return program;
}

static bool settle_side(Option lines, PosteritySide side, PosterityModel *model, PosterityError *error) {
    for (Option line = lines; line && *line; line++)
        if (!posterity_model_settle(model, (int)strtod(*line, NULL), side, error))
            return false;
    return true;
}

bool settle_lines(const Inputs *inputs, PosterityModel *model, PosterityError *error) {
    return settle_side(inputs->prior_lines, POSTERITY_PRIOR, model, error) &&
           settle_side(inputs->likelihood_lines, POSTERITY_LIKELIHOOD, model, error);
}

typedef bool ListUse(PosterityData *data, const char *name, size_t count, const char *const *items,
                     PosterityError *error);

/* The labels go in as a table with a row for each. */
static bool order_labels(PosterityData *data, const char *name, size_t count, const char *const *labels,
                         PosterityError *error) {
    double *codes = malloc(count * sizeof *codes);
    for (size_t k = 0; codes && k < count; k++)
        codes[k] = (double)k + 1;
    bool good = codes && posterity_data_add_column(
                             data, (PosterityTableColumn){"--labels", name, count, codes, labels, count, true}, error);
    free(codes);
    return good;
}

static char *trimmed(char *text) {
    text += strspn(text, " ");
    for (size_t end = strlen(text); end && text[end - 1] == ' ';)
        text[--end] = '\0';
    return text;
}

/* Of the form name=a,b. */
static bool use_list(PosterityData *data, const char *text, ListUse *use, PosterityError *error) {
    snprintf(error->message, sizeof error->message, "error: cannot read '%s' as name=a,b", text);
    char *copy = strdup(text), *rest = copy;
    const char **items = calloc(strlen(text) + 1, sizeof(char *)), *name = copy ? trimmed(strsep(&rest, "=")) : NULL;
    size_t count = 0;
    while (items && rest)
        items[count++] = trimmed(strsep(&rest, ","));
    bool good = count && use(data, name, count, items, error);
    free(items);
    free(copy);
    return good;
}

PosterityData *read_data(const Inputs *inputs, PosterityError *error) {
    PosterityData *data = posterity_data_create(error);
    bool good = data && (!ranks_in_use() || posterity_data_spill(data, ranks_in_use()->scratch, error));
    for (Option path = inputs->data; good && path && *path; path++)
        good = posterity_data_read(data, *path, error);
    for (Option text = inputs->set; good && text && *text; text++)
        good = posterity_data_assign(data, *text, error);
    for (Option text = inputs->columns; good && text && *text; text++)
        good = use_list(data, *text, posterity_data_select, error);
    for (Option text = inputs->labels; good && text && *text; text++)
        good = use_list(data, *text, order_labels, error);
    if (good)
        return data;
    posterity_data_free(data);
    return NULL;
}

PosterityModel *open_model(const Inputs *inputs, PosterityProgram *program) {
    PosterityError error;
    PosterityData *data = inputs_have_data(inputs) ? read_data(inputs, &error) : NULL;
    bool good = data || !inputs_have_data(inputs);
    PosterityModel *model = good ? posterity_model_create(program, data, &inputs->model, &error) : NULL;
    posterity_data_free(data);
    if (model && settle_lines(inputs, model, &error))
        return model;
    posterity_model_free(model);
    show_error(&error);
    return NULL;
}
