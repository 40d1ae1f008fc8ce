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

/* The lock guards every change. The atomics are also polled without it, since a wake-up can outlast a task. */
struct Team {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Task *task;
    void *context;
    size_t next, count, unfinished;
    atomic_size_t rounds_begun, rounds_done;
    void (*watch)(void *context);
    void *watch_context;
    bool closing;
    int helpers;
    Member members[];
};

static const double POLL_SECONDS = 100e-6;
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

/* These three are called, and return, with the lock held. */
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
    pthread_mutex_unlock(&team->lock);
    for (double end = clock_seconds() + POLL_SECONDS; *counter == seen && clock_seconds() < end;)
        sched_yield();
    pthread_mutex_lock(&team->lock);
    while (*counter == seen) {
        if (watching)
            wait_and_watch(team);
        else
            pthread_cond_wait(&team->changed, &team->lock);
    }
}

static void take_tasks(Team *team, int member) {
    while (team->next < team->count) {
        size_t index = team->next++;
        pthread_mutex_unlock(&team->lock);
        team->task(team->context, index, member);
        pthread_mutex_lock(&team->lock);
        if (--team->unfinished == 0) {
            team->rounds_done++;
            pthread_cond_broadcast(&team->changed);
        }
    }
}

static void *serve(void *argument) {
    Member *member = argument;
    Team *team = member->team;
    pthread_mutex_lock(&team->lock);
    for (take_tasks(team, member->number); !team->closing; take_tasks(team, member->number))
        await_change(team, &team->rounds_begun, team->rounds_begun, false);
    pthread_mutex_unlock(&team->lock);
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
    pthread_mutex_lock(&team->lock);
    team->closing = true;
    team->rounds_begun++;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    for (int i = 0; i < team->helpers; i++)
        pthread_join(team->members[i].thread, NULL);
    pthread_cond_destroy(&team->changed);
    pthread_mutex_destroy(&team->lock);
    free(team);
}

void team_watch(Team *team, void (*watch)(void *context), void *context) {
    if (!team)
        return;
    team->watch = watch;
    team->watch_context = context;
}

void team_run(Team *team, size_t count, Task *task, void *context) {
    if (!team || count < 2) {
        for (size_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    pthread_mutex_lock(&team->lock);
    team->task = task;
    team->context = context;
    team->next = 0;
    team->count = team->unfinished = count;
    size_t done = team->rounds_done;
    team->rounds_begun++;
    pthread_cond_broadcast(&team->changed);
    take_tasks(team, 0);
    await_change(team, &team->rounds_done, done, team->watch != NULL);
    pthread_mutex_unlock(&team->lock);
}
