/* All that goes to stderr, and Ctrl-C. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

#define CLEAR_LINE "\r\033[K"

static const double QUIET_SECONDS = 0.2; /* a shorter run would only flicker */
enum { BAR_WIDTH = 24 };

static atomic_int interruption; /* the handler may run on any thread */

double seconds_now(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int show_error(const PosterityError *error) {
    const char *label = strstr(error->message, "error: ");
    bool labelled = label && label < error->message + strcspn(error->message, "\n");
    fflush(stdout);
    fprintf(stderr, "%s%s\n", labelled ? "" : "error: ", error->message);
    return EXIT_FAILED;
}

void show_printed(void *context, const char *line) {
    (void)context;
    fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) ? CLEAR_LINE : "", line);
}

static void note_interruption(int number) {
    interruption = number;
}

ProgressBar progress_start(void) {
    struct sigaction before, action = {.sa_handler = note_interruption, .sa_flags = SA_RESETHAND | SA_RESTART};
    if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
    return (ProgressBar){.terminal = isatty(STDERR_FILENO), .start = seconds_now()};
}

static void draw_bar(const PosterityProgress *progress, double elapsed, size_t first_done) {
    double share = progress->done < progress->total ? (double)progress->done / (double)progress->total : 1;
    char bar[BAR_WIDTH + 1] = {0}, left[32] = "", line[160];
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(share * BAR_WIDTH) ? '#' : '.';
    if (progress->done > first_done) {
        long seconds =
            (long)(elapsed * (1 - share) * (double)progress->total / (double)(progress->done - first_done)) + 1;
        snprintf(left, sizeof left, "  %ld:%02ld left", seconds / 60, seconds % 60);
    }
    snprintf(line, sizeof line, "%-8s [%s] %3d%%%s  %zu divergence%s", progress->stage, bar, (int)(100 * share), left,
             progress->divergences, progress->divergences == 1 ? "" : "s");
    if (progress->total == 0)
        snprintf(line, sizeof line, "%s: %zu evaluations in %.0f s", progress->stage, progress->done, elapsed);
    /* A line that wraps could not be drawn over. */
    struct winsize window;
    bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    fprintf(stderr, CLEAR_LINE "%.*s", sized ? window.ws_col - 1 : (int)sizeof line, line);
}

bool progress_update(void *context, const PosterityProgress *progress) {
    ProgressBar *bar = context;
    double elapsed = seconds_now() - bar->start;
    if (bar->first_done == SIZE_MAX)
        bar->first_done = progress->done;
    if (bar->terminal && elapsed > QUIET_SECONDS) {
        draw_bar(progress, elapsed, bar->first_done);
        bar->shown = true;
    }
    return !interruption;
}

void progress_end(ProgressBar *bar) {
    if (bar->shown)
        fputs(CLEAR_LINE, stderr);
    bar->shown = false;
}

void pass_on_interruption(void) {
    if (interruption)
        raise(interruption);
}
