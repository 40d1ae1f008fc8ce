/* The readers of fit folders and of CmdStan's files: the input is a record, a line of "====" and a chain. */
#include "scratch.h"

static const char PROGRAM[] = "parameters { real x; } model { x ~ normal(0, 1); }";

static void show(PosterityFit *fit, bool with_page) {
    PosterityError error;
    if (fit) {
        posterity_text_free(posterity_fit_text(fit, false, &error));
        posterity_text_free(posterity_fit_json(fit, NULL, &error));
    }
    if (fit && with_page)
        posterity_text_free(
            posterity_page(&(PosterityPictures){.fits = (const PosterityFit *[]){fit}, .fit_count = 1}, &error));
    posterity_fit_free(fit);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const uint8_t *divider = memmem(bytes, size, DIVIDER, strlen(DIVIDER));
    if (!divider)
        return -1;
    const uint8_t *chain = divider + strlen(DIVIDER);
    const char *chain_path = SCRATCH "/chain-1.csv";
    scratch_write(SCRATCH "/model.stan", PROGRAM, strlen(PROGRAM));
    scratch_write(SCRATCH "/data.json", "{}", 2);
    scratch_write(SCRATCH "/fit.json", bytes, (size_t)(divider - bytes));
    scratch_write(chain_path, chain, (size_t)(bytes + size - chain));
    PosterityError error;
    bool with_page = size % 8 == 0; /* it is slow */
    show(posterity_fit_load(SCRATCH, 1, &error), with_page);
    show(posterity_fit_import(1, &chain_path, 1, &error), with_page);
    return 0;
}
