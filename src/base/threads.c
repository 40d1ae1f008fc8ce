#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    Team *team;
    int number;
    pthread_t thread;
} Member;

/* Tasks are taken without the lock, which serves only to sleep. Threads poll first, since a wake-up can outlast a task.
 */
struct Team {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    TeamTask *task;
    void *context;
    size_t count;
    atomic_size_t untaken, unfinished;
    atomic_size_t rounds_begun, rounds_done;
    atomic_bool closing;
    void (*watch)(void *context);
    void *watch_context;
    int helpers;
    Member members[];
};

static const double POLL_SECONDS = 500e-6;
enum { WATCH_NANOSECONDS = 50000000 };

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int threads_available(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

/* Is called, and returns, with the lock held. */
static void wait_and_watch(Team *team) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + WATCH_NANOSECONDS;
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    if (pthread_cond_timedwait(&team->changed, &team->lock, &until) == 0)
        return;
    pthread_mutex_unlock(&team->lock);
    team->watch(team->watch_context);
    pthread_mutex_lock(&team->lock);
}

static void await_change(Team *team, const atomic_size_t *counter, size_t seen, bool watching) {
    for (double end = clock_seconds() + POLL_SECONDS; *counter == seen && clock_seconds() < end;)
        sched_yield();
    if (*counter != seen)
        return;
    pthread_mutex_lock(&team->lock);
    while (*counter == seen) {
        if (watching)
            wait_and_watch(team);
        else
            pthread_cond_wait(&team->changed, &team->lock);
    }
    pthread_mutex_unlock(&team->lock);
}

static void announce_change(Team *team, atomic_size_t *counter) {
    pthread_mutex_lock(&team->lock);
    ++*counter;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
}

static void run_task(Team *team, size_t index, int member) {
    team->task(team->context, index, member);
    if (--team->unfinished == 0)
        announce_change(team, &team->rounds_done);
}

/* A round cannot end while a task is taken, so only then is its description safe to read. */
static void take_tasks(Team *team, int member) {
    for (size_t left = team->untaken; left > 0;) {
        if (!atomic_compare_exchange_weak(&team->untaken, &left, left - 1))
            continue;
        run_task(team, team->count - left, member);
        left = team->untaken;
    }
}

static void *serve(void *argument) {
    Member *member = argument;
    Team *team = member->team;
    for (size_t seen = team->rounds_begun; !team->closing; seen = team->rounds_begun) {
        take_tasks(team, member->number);
        await_change(team, &team->rounds_begun, seen, false);
    }
    return NULL;
}

Team *team_create(int size) {
    Team *team = size > 1 ? calloc(1, sizeof(Team) + (size_t)(size - 1) * sizeof(Member)) : NULL;
    if (!team)
        return NULL;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->changed, NULL);
    for (; team->helpers < size - 1; team->helpers++) {
        Member *member = &team->members[team->helpers];
        *member = (Member){.team = team, .number = team->helpers + 1};
        if (pthread_create(&member->thread, NULL, serve, member) != 0)
            break;
    }
    return team;
}

void team_free(Team *team) {
    if (!team)
        return;
    team->closing = true;
    announce_change(team, &team->rounds_begun);
    for (int i = 0; i < team->helpers; i++)
        pthread_join(team->members[i].thread, NULL);
    pthread_cond_destroy(&team->changed);
    pthread_mutex_destroy(&team->lock);
    free(team);
}

int team_size(const Team *team) {
    return team ? team->helpers + 1 : 1;
}

void team_watch(Team *team, void (*watch)(void *context), void *context) {
    if (!team)
        return;
    team->watch = watch;
    team->watch_context = context;
}

void team_run(Team *team, size_t count, TeamTask *task, void *context) {
    if (!team || count < 2) {
        for (size_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    size_t done = team->rounds_done;
    team->task = task;
    team->context = context;
    team->unfinished = team->count = count;
    team->untaken = count - 1;
    announce_change(team, &team->rounds_begun);
    run_task(team, 0, 0);
    take_tasks(team, 0);
    await_change(team, &team->rounds_done, done, team->watch != NULL);
}
