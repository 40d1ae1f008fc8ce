#include "module.h"

#include <time.h>

#include <mpi.h>

/* MPI counts in ints. */
enum { PIECE_BYTES = 1 << 30 };
/* A rank that waits longer for an order leaves its processor to others, such as rank 0 while that reads the data. */
static const double POLL_SECONDS = 0.05;
enum { ORDER_BYTES_MAX = 256, NAP_NANOSECONDS = 1000000 };

static void (*report_failure)(const char *reason);

static void abort_job(int status) {
    MPI_Abort(MPI_COMM_WORLD, status);
}

static void require(int code) {
    if (code == MPI_SUCCESS)
        return;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, reason, &length);
    report_failure(reason);
    abort_job(1);
}

static int piece(size_t size, size_t done) {
    return size - done < PIECE_BYTES ? (int)(size - done) : PIECE_BYTES;
}

static void send_bytes(void *context, int to, const void *bytes, size_t size) {
    (void)context;
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        require(MPI_Send((const char *)bytes + done, piece(size, done), MPI_BYTE, to, 0, MPI_COMM_WORLD));
}

static void receive_bytes(void *context, int from, void *bytes, size_t size) {
    (void)context;
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        require(
            MPI_Recv((char *)bytes + done, piece(size, done), MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

static void broadcast_politely(void *bytes, int size) {
    MPI_Request request;
    require(MPI_Ibcast(bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD, &request));
    double start = MPI_Wtime();
    for (int done = 0; require(MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE)), !done;)
        if (MPI_Wtime() - start > POLL_SECONDS)
            nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
    require(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void broadcast_bytes(void *context, void *bytes, size_t size) {
    (void)context;
    if (size <= ORDER_BYTES_MAX)
        broadcast_politely(bytes, (int)size);
    for (size_t done = 0; size > ORDER_BYTES_MAX && done < size; done += PIECE_BYTES)
        require(MPI_Bcast((char *)bytes + done, piece(size, done), MPI_BYTE, 0, MPI_COMM_WORLD));
}

static void open_job(PosterityRanks *ranks, void (*fail)(const char *reason)) {
    report_failure = fail;
    int threading;
    require(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading));
    require(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    *ranks = (PosterityRanks){.send = send_bytes, .receive = receive_bytes, .broadcast = broadcast_bytes};
    require(MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank));
    require(MPI_Comm_size(MPI_COMM_WORLD, &ranks->count));
}

static void close_job(void) {
    MPI_Finalize();
}

__attribute__((visibility("default"))) const MpiModule posterity_mpi = {open_job, close_job, abort_job};
