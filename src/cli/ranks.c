/* The command under mpirun or srun. Rank 0 carries it out as usual, and the others serve that one. */
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "mpi/module.h"

static PosterityRanks ranks;
static char resume_hint[PATH_MAX + 100] = "hint: `posterity resume FIT` finishes a run of sample\n";

const PosterityRanks *ranks_in_use(void) {
    return ranks.count > 1 ? &ranks : NULL;
}

void ranks_note_folder(const PosterityFolder *folder) {
    if (folder)
        snprintf(resume_hint, sizeof resume_hint, "hint: `posterity resume %s` goes on, with any number of ranks\n",
                 posterity_folder_path(folder));
}

static long variable_number(const char *name) {
    return getenv(name) ? strtol(getenv(name), NULL, 10) : 0;
}

/* By Open MPI, by MPICH or Slurm with PMI, or by Slurm with PMIx. */
static bool is_one_of_several(void) {
    return variable_number("OMPI_COMM_WORLD_SIZE") > 1 || variable_number("PMI_SIZE") > 1 ||
           (getenv("PMIX_RANK") && variable_number("SLURM_STEP_NUM_TASKS") > 1);
}

static const MpiModule *load_module(void) {
    char path[PATH_MAX + sizeof MPI_MODULE_FILE] = "";
    char *slash = realpath("/proc/self/exe", path) ? strrchr(path, '/') : NULL;
    memcpy(slash ? slash + 1 : path, MPI_MODULE_FILE, sizeof MPI_MODULE_FILE);
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL); /* MPI's own plug-ins look for its names */
    const MpiModule *module = library ? dlsym(library, MPI_MODULE_SYMBOL) : NULL;
    if (!module)
        fprintf(stderr,
                "error: several ranks were started, but Posterity cannot load MPI: %s\n"
                "hint: build it with `make mpi`, or start one process\n",
                dlerror());
    return module;
}

static void show_failure(const char *reason) {
    fprintf(stderr, "error: rank %d lost touch with the others: %s\n%s", ranks.rank, reason, resume_hint);
}

/* A launcher ends all ranks when one dies. Rank 1 speaks too, in case that one was rank 0. */
static void explain_end(int number) {
    static const char news[] = "error: the job was ended, because one of its ranks died or it was cancelled\n";
    if (ranks.rank <= 1 && write(STDERR_FILENO, news, sizeof news - 1) > 0)
        (void)!write(STDERR_FILENO, resume_hint, strlen(resume_hint));
    raise(number);
}

static int serve(const MpiModule *mpi) {
    PosterityError error;
    if (posterity_ranks_serve(&(PosterityModelOptions){.print = show_printed, .ranks = &ranks}, &error))
        return EXIT_OK;
    fprintf(stderr, "rank %d: %s\n", ranks.rank, error.message);
    mpi->abort(EXIT_FAILED);
    return EXIT_FAILED;
}

int ranks_run(int (*command)(int argc, const char **argv), int argc, const char **argv) {
    if (!is_one_of_several())
        return command(argc, argv);
    const MpiModule *mpi = load_module();
    if (!mpi)
        return EXIT_FAILED;
    mpi->open(&ranks, show_failure);
    if (ranks.count < 2) {
        fprintf(stderr, "error: this launcher belongs to another MPI than the one that Posterity was built with\n");
        mpi->close();
        return EXIT_FAILED;
    }
    const char *chosen = getenv("TMPDIR");
    ranks.scratch = chosen && *chosen ? chosen : "/var/tmp";
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = explain_end, .sa_flags = SA_RESETHAND}, NULL);
    int status = ranks.rank == 0 ? command(argc, argv) : serve(mpi);
    if (ranks.rank == 0)
        posterity_ranks_dismiss(&ranks);
    mpi->close();
    return status;
}
