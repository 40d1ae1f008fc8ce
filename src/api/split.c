/* The split into prior and likelihood, as text and as JSON. */
#include "model/split.h"

#include <math.h>
#include <string.h>

#include "api/objects.h"

_Static_assert((int)POSTERITY_PRIOR == (int)SIDE_PRIOR && (int)POSTERITY_LIKELIHOOD == (int)SIDE_LIKELIHOOD,
               "sides pass straight through");

enum { QUOTE_MAX = 70 };

static const struct {
    Side side;
    const char *title, *key;
} SIDES[] = {{SIDE_PRIOR, "Prior", "prior"},
             {SIDE_LIKELIHOOD, "Likelihood", "likelihood"},
             {SIDE_OPEN, "Ambiguous", "ambiguous"}};

bool posterity_model_settle(PosterityModel *model, int line, PosteritySide side, PosterityError *error) {
    if (side != POSTERITY_PRIOR && side != POSTERITY_LIKELIHOOD)
        return error_set(inner_error(error), "error: a line belongs to the prior or to the likelihood");
    return model_settle(model->compiled, line, (Side)side, inner_error(error));
}

typedef struct {
    const SplitLine *lines;
    size_t count;
    bool traced, open, proper;
    double log_mass;
    Error reason; /* why it is not traced, or else not known to be proper */
} Findings;

static void find(Findings *findings, const PosterityModel *model) {
    *findings = (Findings){0};
    findings->traced = model_split_lines(model->compiled, &findings->lines, &findings->count, &findings->reason);
    for (size_t i = 0; i < findings->count; i++)
        findings->open |= findings->lines[i].side == SIDE_OPEN;
    findings->proper =
        findings->traced && model_prior_log_mass(model->compiled, &findings->log_mass, &findings->reason);
}

static void print_quote(Text *text, Span span) {
    const char *start = span.source->text + span.start;
    size_t length = span.end - span.start, shown = strcspn(start, "\r\n");
    shown = shown < length ? shown : length;
    shown = shown < QUOTE_MAX ? shown : QUOTE_MAX;
    text_print(text, "%.*s%s", (int)shown, start, shown < length ? "..." : "");
}

/* The first line of an error, from the cause on. */
static void print_cause(Text *text, const Error *error) {
    const char *cause = strstr(error->message, "error: ");
    size_t place = cause ? (size_t)(cause - error->message) : 0;
    cause = cause ? cause + strlen("error: ") : error->message;
    text_print(text, "%.*s%.*s", (int)place, error->message, (int)strcspn(cause, "\n"), cause);
}

static void print_side(Text *text, const PosterityModel *model, const Findings *findings, size_t s) {
    size_t shown = 0;
    for (const SplitLine *line = findings->lines; line < findings->lines + findings->count; line++) {
        if (line->side != SIDES[s].side)
            continue;
        int number = span_line(line->span);
        if (!shown++)
            text_print(text, "\n%s:\n", SIDES[s].title);
        bool included = line->span.source != model->program->tree->source;
        text_print(text, "  %s%sline %d: ", included ? line->span.source->name : "", included ? ", " : "", number);
        print_quote(text, line->span);
        text_print(text, line->count > 1 ? "  (%zu times)\n" : "\n", line->count);
        if (line->reason)
            text_print(text, "    %s;\n    settle it with --prior-line %d or --likelihood-line %d\n", line->reason,
                       number, number);
    }
    if (!shown && SIDES[s].side != SIDE_OPEN)
        text_print(text, "\n%s: no statements\n", SIDES[s].title);
}

char *posterity_split_text(const PosterityModel *model, PosterityError *error) {
    Findings findings;
    find(&findings, model);
    Text text = {0};
    for (size_t s = 0; findings.traced && s < sizeof SIDES / sizeof *SIDES; s++)
        print_side(&text, model, &findings, s);
    if (findings.proper && fabs(findings.log_mass) < 1e-12) {
        text_print(&text, "\nThe prior is proper.\n");
    } else if (findings.proper) {
        text_print(&text, "\nThe prior is proper once divided by its mass, exp(%.6g); the evidence allows for that.\n",
                   findings.log_mass);
    } else if (!findings.open) {
        text_print(&text, findings.traced ? "\nThe evidence and draws from the prior are not available:\n  "
                                          : "\nThe model cannot be split into prior and likelihood:\n  ");
        print_cause(&text, &findings.reason);
        text_add(&text, "\n", 1);
    }
    return public_text(&text, error);
}

char *posterity_split_json(const PosterityModel *model, PosterityError *error) {
    Findings findings;
    find(&findings, model);
    Json *root = json_record();
    Text text = {.failed = !root}, words = {0};
    for (size_t s = 0; findings.traced && s < sizeof SIDES / sizeof *SIDES; s++) {
        Json *list = json_put(root, SIDES[s].key, json_list());
        for (const SplitLine *line = findings.lines; line < findings.lines + findings.count; line++) {
            if (line->side != SIDES[s].side)
                continue;
            Json *entry = json_append(list, json_record());
            print_quote(&words, line->span);
            json_put(entry, "line", json_count((uint64_t)span_line(line->span)));
            json_put(entry, "text", json_text(words.bytes));
            json_put(entry, "count", json_count(line->count));
            if (line->reason)
                json_put(entry, "reason", json_text(line->reason));
            text_free(&words);
        }
    }
    json_put(root, "prior_log_mass", findings.proper ? json_number(findings.log_mass) : NULL);
    if (!findings.proper)
        print_cause(&words, &findings.reason);
    json_put(root, "problem", json_text(words.bytes));
    text_free(&words);
    json_write(&text, root, false);
    json_free(root);
    return public_text(&text, error);
}
