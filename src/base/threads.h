/* A team of threads that runs numbered tasks, and the clock. */
#pragma once

#include <stddef.h>

typedef struct Team Team;

/* Work shorter than this gains nothing from starting threads. */
#define TEAM_WORTH_SECONDS 1.5e-3

/* Runs task `index` on the thread numbered `member`, which is 0 for the caller and below the team's size. */
typedef void TeamTask(void *context, size_t index, int member);

/* The processors that this process may use. */
int threads_available(void);

/* `size` counts the caller. A team that cannot get its threads is smaller, and NULL is the caller alone. */
Team *team_create(int size);
void team_free(Team *team);
int team_size(const Team *team);

/* Runs tasks 0 to count - 1, each once, and returns when all are done. The caller takes task 0, and more. */
void team_run(Team *team, size_t count, TeamTask *task, void *context);

/* While team_run has only the other threads to wait for, it calls `watch` about 20 times a second. */
void team_watch(Team *team, void (*watch)(void *context), void *context);

/* Steady seconds from an arbitrary start. */
double clock_seconds(void);
