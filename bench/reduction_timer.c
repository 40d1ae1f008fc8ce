/* `mpirun -n 2 timer BYTES` prints the seconds that one gradient's messages take: an order and the coefficients go out,
 * and the sums come back. */
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>

enum { ORDER_BYTES = 32, ROUNDS = 5000 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *bytes = calloc((size_t)size + ORDER_BYTES, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Bcast(bytes, ORDER_BYTES, MPI_BYTE, 0, MPI_COMM_WORLD);
        MPI_Bcast(bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD);
        if (rank == 0)
            MPI_Recv(bytes, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(bytes, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%g\n", (MPI_Wtime() - start) / ROUNDS);
    free(bytes);
    return MPI_Finalize();
}
