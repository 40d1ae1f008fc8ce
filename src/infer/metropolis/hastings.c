#include "infer/metropolis/hastings.h"

#include "base/vector.h"

Hastings hastings_create(Batch *target, Proposal proposal, size_t chains, double *starts, Random *streams) {
    Hastings hastings = {.target = target,
                         .proposal = proposal,
                         .chains = chains,
                         .streams = streams,
                         .points = starts,
                         .log_densities = ARENA_NEW(target->arena, double, chains),
                         .accepted = ARENA_NEW(target->arena, bool, chains),
                         .proposals = batch_vectors(target, chains),
                         .proposed_densities = ARENA_NEW(target->arena, double, chains),
                         .log_ratios = ARENA_NEW(target->arena, double, chains)};
    batch_evaluate(target, chains, starts, hastings.log_densities, NULL);
    return hastings;
}

void hastings_step(Hastings *hastings) {
    size_t n = hastings->target->density.dimension, chains = hastings->chains;
    hastings->proposal.propose(hastings->proposal.context, chains, hastings->points, hastings->streams,
                               hastings->proposals, hastings->log_ratios);
    for (size_t c = 0; c < chains; c++)
        if (!(hastings->log_ratios[c] > -INFINITY))
            vector_copy(n, hastings->points + c * n, hastings->proposals + c * n);
    batch_evaluate(hastings->target, chains, hastings->proposals, hastings->proposed_densities, NULL);
    for (size_t c = 0; c < chains; c++) {
        double change = hastings->proposed_densities[c] - hastings->log_densities[c] + hastings->log_ratios[c];
        hastings->accepted[c] = log(random_uniform(&hastings->streams[c])) < change;
        if (hastings->accepted[c]) {
            vector_copy(n, hastings->proposals + c * n, hastings->points + c * n);
            hastings->log_densities[c] = hastings->proposed_densities[c];
        }
    }
    hastings->steps++;
}
