#include "api/report.h"

#include <math.h>
#include <stdlib.h>

PosterityReport *report_create(Error *error) {
    PosterityReport *report = calloc(1, sizeof *report);
    if (report && (report->results = json_record()))
        return report;
    free(report);
    return no_memory(error);
}

void posterity_report_free(PosterityReport *report) {
    if (!report)
        return;
    json_free(report->results);
    text_free(&report->figures);
    free(report);
}

void report_conclude(PosterityReport *report, bool reliable, Text *verdict) {
    json_put(report->results, "reliable", json_flag(reliable));
    json_put(report->results, "verdict", json_text(verdict->bytes));
    text_free(verdict);
}

int decimals_for(double error) {
    return error >= 1e-5 ? (int)fmax(0, 1 - floor(log10(error))) : 6;
}

double posterity_report_number(const PosterityReport *report, size_t model, const char *key) {
    const Json *models = json_get(report->results, "models");
    if (model >= (models ? json_length(models) : 1))
        return NAN;
    return json_as_number(json_get(models ? json_at(models, model) : report->results, key));
}

bool posterity_report_reliable(const PosterityReport *report) {
    return json_as_flag(json_get(report->results, "reliable"));
}

char *posterity_report_text(const PosterityReport *report, PosterityError *error) {
    const char *verdict = json_as_text(json_get(report->results, "verdict"));
    Text text = {.failed = report->figures.failed || !verdict};
    if (!text.failed) {
        text_print(&text, "%s\n", report->figures.bytes);
        print_wrapped(&text, verdict);
    }
    return public_text(&text, error);
}

char *posterity_report_json(const PosterityReport *report, PosterityError *error) {
    Text text = {0};
    json_write(&text, report->results, true);
    text_add(&text, "\n", 1);
    return public_text(&text, error);
}
