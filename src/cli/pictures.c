/* The commands that show fits which were made earlier: summary, report and plot. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli.h"

enum { FITS_MAX = 8, FILES_MAX = 4096 };

#define COIN_FIT "posterity sample examples/coin.stan --data examples/coin.json --output coin-fit --overwrite\n  "

typedef struct {
    PosterityFit *items[FITS_MAX];
    const char *names[FITS_MAX];
    size_t count;
} Fits;

static bool is_folder(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

/* Each folder is a fit, and so is each run of neighbouring files. */
static int open_fits(Fits *fits, Invocation *call, size_t most) {
    for (int first = 0, end; first < call->operand_count; first = end) {
        const char *path = call->operands[first];
        for (end = first + 1; !is_folder(path) && end < call->operand_count && !is_folder(call->operands[end]);)
            end++;
        if (fits->count == most)
            return usage_error(call, "%s takes at most %zu fit%s", call->command->name, most, most == 1 ? "" : "s");
        PosterityError error;
        PosterityFit *fit = is_folder(path)
                                ? posterity_fit_load(path, 0, &error)
                                : posterity_fit_import((size_t)(end - first), call->operands + first, 0, &error);
        if (!fit)
            return show_error(&error);
        fits->names[fits->count] = path;
        fits->items[fits->count++] = fit;
    }
    return EXIT_OK;
}

static int close_fits(Fits *fits, int status) {
    while (fits->count)
        posterity_fit_free(fits->items[--fits->count]);
    return status;
}

static int run_summary(Invocation *call) {
    int json = 0, all = 0;
    struct poptOption table[] = {FLAG_OPTION("json", &json, "print one JSON object instead of the table"),
                                 FLAG_OPTION("all", &all, "do not fold long arrays in the table"), POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;
    Fits fits = {0};
    int status = open_fits(&fits, call, 1);
    if (status != EXIT_OK)
        return close_fits(&fits, status);
    PosterityError error;
    const char *folder = is_folder(fits.names[0]) ? fits.names[0] : NULL;
    char *text =
        json ? posterity_fit_json(fits.items[0], folder, &error) : posterity_fit_text(fits.items[0], all, &error);
    if (!text)
        return close_fits(&fits, show_error(&error));
    fputs(text, stdout);
    posterity_text_free(text);
    return close_fits(&fits, EXIT_OK);
}

typedef struct {
    Option variables, output;
    int dark, overwrite;
    struct poptOption table[5];
} Drawing;

static struct poptOption *drawing_options(Drawing *drawing) {
    const struct poptOption table[] = {
        VALUE_OPTION("variable", &drawing->variables, "NAME",
                     "a variable or an element to show; may be repeated (default: the worst, then the first)"),
        VALUE_OPTION("output", &drawing->output, "FILE",
                     "where to write, or - for stdout (default: named after the fit)"),
        FLAG_OPTION("overwrite", &drawing->overwrite, "replace the file even if Posterity did not make it"),
        FLAG_OPTION("dark", &drawing->dark, "draw on dark paper"), POPT_TABLEEND};
    return SET_TABLE(drawing->table, table);
}

/* Whether writing there would lose something that cannot be drawn again. */
static bool holds_other_work(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return false;
    char start[100] = "";
    FILE *file = fopen(path, "r");
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    return !strstr(start, POSTERITY_PICTURE_MARK);
}

static int write_picture(const Drawing *drawing, const char *fit, const char *figure, const char *text) {
    char name[PATH_MAX + 32];
    size_t length = strlen(fit);
    while (length > 1 && fit[length - 1] == '/')
        length--;
    if (length > 4 && strcmp(fit + length - 4, ".csv") == 0)
        length -= 4;
    snprintf(name, sizeof name, figure ? "%.*s%s-%s.svg" : "%.*s%s.html", (int)length, fit,
             fit[length - 1] == '.' ? "/fit" : "", figure);
    const char *path = drawing->output ? option_text(drawing->output) : name;
    if (strcmp(path, "-") == 0) {
        fputs(text, stdout);
        return EXIT_OK;
    }
    if (!drawing->overwrite && holds_other_work(path)) {
        fprintf(stderr,
                "%s: error: this file is not a picture as Posterity made it\nhint: choose another with --output, or "
                "add --overwrite\n",
                path);
        return EXIT_FAILED;
    }
    FILE *file = fopen(path, "w");
    bool written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !written) {
        fprintf(stderr, "%s: error: cannot write this file: %s\n", path, strerror(errno));
        struct stat about;
        if (file && lstat(path, &about) == 0 && S_ISREG(about.st_mode))
            remove(path); /* half a picture could pass for a whole one */
        return EXIT_FAILED;
    }
    printf("Wrote %s\n", path);
    return EXIT_OK;
}

/* Without a figure, draws the page. */
static int draw(const Drawing *drawing, Invocation *call, const char *figure) {
    Fits fits = {0};
    int status = open_fits(&fits, call, FITS_MAX);
    if (status != EXIT_OK)
        return close_fits(&fits, status);
    PosterityPictures request = {.fits = (const PosterityFit *const *)fits.items,
                                 .names = fits.names,
                                 .fit_count = fits.count,
                                 .variables = drawing->variables,
                                 .dark = drawing->dark};
    while (drawing->variables && drawing->variables[request.variable_count])
        request.variable_count++;
    PosterityError error;
    char *remarks = NULL;
    char *text = figure ? posterity_figure(&request, figure, &remarks, &error) : posterity_page(&request, &error);
    if (remarks && *remarks)
        fprintf(stderr, "%s\n", remarks);
    status = text ? write_picture(drawing, fits.names[0], figure, text) : show_error(&error);
    posterity_text_free(remarks);
    posterity_text_free(text);
    return close_fits(&fits, status);
}

static int run_report(Invocation *call) {
    Drawing drawing = {0};
    return parse_options(call, drawing_options(&drawing)) ? draw(&drawing, call, NULL) : call->status;
}

static int run_plot(Invocation *call) {
    char kinds[200] = "";
    for (size_t i = 0; posterity_figure_name(i); i++)
        snprintf(strchr(kinds, '\0'), sizeof kinds - strlen(kinds), i ? ", %s" : "%s (the default)",
                 posterity_figure_name(i));
    Drawing drawing = {0};
    Option figure = NULL;
    struct poptOption table[] = {VALUE_OPTION("figure", &figure, "KIND", kinds),
                                 OPTION_GROUP(drawing_options(&drawing), NULL), POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;
    for (size_t i = 0; posterity_figure_name(i); i++)
        if (!figure || strcmp(option_text(figure), posterity_figure_name(i)) == 0)
            return draw(&drawing, call, posterity_figure_name(i));
    return usage_error(call, "--figure takes one of %s, not '%s'", kinds, option_text(figure));
}

const Command SUMMARY_COMMAND = {
    .name = "summary",
    .operands = "FIT|CSV...",
    .operands_least = 1,
    .operands_most = FILES_MAX,
    .summary = "Print the table and verdict of a saved fit, or of CmdStan's CSV files",
    .example = COIN_FIT "posterity summary coin-fit",
    .run = run_summary,
};

const Command REPORT_COMMAND = {
    .name = "report",
    .operands = "FIT...",
    .operands_least = 1,
    .operands_most = FILES_MAX,
    .summary = "Write a web page with a fit's verdict, table and figures",
    .example = COIN_FIT "posterity report coin-fit",
    .run = run_report,
};

const Command PLOT_COMMAND = {
    .name = "plot",
    .operands = "FIT...",
    .operands_least = 1,
    .operands_most = FILES_MAX,
    .summary = "Write one figure as SVG; further fits are laid over the first",
    .example = COIN_FIT "posterity plot coin-fit --figure trace",
    .run = run_plot,
};
