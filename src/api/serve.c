/* The ranks other than 0, and how a model reaches them. */
#include "api/serve.h"

#include <stdlib.h>

#include "engine/shipment.h"
#include "fit/relay.h"

/* Past this many values, data whose rows have shrunk to statistics take longer to send than to sample. */
static const double LARGE_DATA = 1e6, VALUES_PER_MULTIPLICATION = 100;

typedef struct {
    uint64_t seed;
    size_t items;
} ModelHead;

/* These two make the same call on every rank. The arena is for what arrives. */
static const void *spread_bytes(const Ranks *ranks, Arena *arena, const void *bytes, size_t size) {
    void *here = ranks->rank ? arena_take(arena, size, 1) : (void *)bytes;
    ranks->broadcast(ranks->context, here, size);
    return here;
}

static const char *spread_text(const Ranks *ranks, Arena *arena, const char *text) {
    size_t size = text ? strlen(text) + 1 : 0;
    ranks->broadcast(ranks->context, &size, sizeof size);
    return size ? spread_bytes(ranks, arena, text, size) : NULL;
}

static DataItem spread_item(const Ranks *ranks, Arena *arena, DataItem given) {
    DataItem item = {.rank = given.rank, .count = given.count};
    memcpy(item.sizes, given.sizes, sizeof item.sizes);
    ranks->broadcast(ranks->context, &item, sizeof item);
    item.name = spread_text(ranks, arena, given.name);
    item.origin = spread_text(ranks, arena, given.origin);
    item.values = spread_bytes(ranks, arena, given.values, item.count * sizeof(double));
    return item;
}

static bool send_model(const Ranks *ranks, const PosterityModel *model) {
    Text text = {0};
    program_write(&text, model->program);
    if (text.failed)
        return false;
    ranks_order(ranks, (RankOrder){.kind = ORDER_TAKE_MODEL});
    ranks->broadcast(ranks->context, &(ModelHead){model->options.seed, model->dataset.items.count}, sizeof(ModelHead));
    spread_text(ranks, NULL, text.bytes);
    spread_text(ranks, NULL, model->program->source.name);
    spread_text(ranks, NULL, model->options.instruction_set);
    for (size_t i = 0; i < model->dataset.items.count; i++)
        spread_item(ranks, NULL, model->dataset.items.items[i]);
    text_free(&text);
    return true;
}

const char *ranks_enlist(const PosterityModel *model, SampleOptions *options) {
    const Ranks *ranks = model->options.ranks;
    if (!ranks)
        return NULL;
    if (model_row_sharing(model->compiled) == ROWS_FOR_RANKS)
        return "each took a share of the rows";
    if (options->proposal.program || model_dimension(model->compiled) == 0)
        return "only the first had work: chains that are not tuned stay together";
    double values = 0;
    for (size_t i = 0; i < model->dataset.items.count; i++)
        values += (double)model->dataset.items.items[i].count;
    if (values > LARGE_DATA + VALUES_PER_MULTIPLICATION * model_gradient_cost(model->compiled))
        return "only the first had work: the rows shrank to a few statistics";
    if (!send_model(ranks, model))
        return "only the first had work, for lack of memory";
    options->ranks = ranks;
    return "each took a share of the chains";
}

typedef struct {
    const Ranks *ranks;
    PosterityModelOptions options;
    Trap trap;
    Depot depot;
    PosterityData *data;
    PosterityModel *model;
    Relay *relay; /* NULL while the model is being made */
} Server;

/* What transformed data prints, rank 0 has printed already. */
static void print_while_sampling(void *context, const char *line) {
    const Server *server = context;
    if (server->relay && server->options.print)
        server->options.print(server->options.print_context, line);
}

static void drop_model(Server *server) {
    relay_free(server->relay);
    posterity_model_free(server->model);
    posterity_data_free(server->data);
    server->relay = NULL;
    server->model = NULL;
    server->data = NULL;
}

static void take_model(Server *server) {
    const Ranks *ranks = server->ranks;
    PosterityError *error = public_error(server->trap.error);
    drop_model(server);
    server->data = posterity_data_create(error);
    if (!server->data)
        trap_unwind(&server->trap);
    Dataset *dataset = &server->data->dataset;
    Arena *arena = &dataset->arena;
    arena->trap = &server->trap;
    ModelHead head;
    ranks->broadcast(ranks->context, &head, sizeof head);
    const char *text = spread_text(ranks, arena, NULL), *name = spread_text(ranks, arena, NULL);
    PosterityModelOptions options = {head.seed, spread_text(ranks, arena, NULL), print_while_sampling, server, NULL};
    for (size_t i = 0; i < head.items; i++) {
        DataItem item = spread_item(ranks, arena, (DataItem){0});
        LIST_PUSH(arena, dataset->items, item);
    }
    PosterityProgram *program = posterity_program_parse(text, name, error);
    server->model = program ? posterity_model_create(program, server->data, &options, error) : NULL;
    posterity_program_free(program);
    if (!server->model)
        trap_unwind(&server->trap);
    server->relay = relay_create(server->model->compiled, ranks);
    if (!server->relay)
        trap_raise(&server->trap, "error: out of memory");
}

static bool serve(Server *server) {
    if (setjmp(server->trap.jump))
        return false;
    for (;;) {
        RankOrder order = ranks_await_order(server->ranks, &server->trap);
        if (order.kind == ORDER_STOP)
            return true;
        if (order.kind == ORDER_TAKE_MODEL)
            take_model(server);
        else if (order.kind != ORDER_RUN_CHAINS)
            depot_serve(&server->depot, order);
        else if (!relay_serve(server->relay, server->trap.error))
            return false;
    }
}

bool posterity_ranks_serve(const PosterityModelOptions *options, PosterityError *error) {
    Server server = {inner_ranks(options->ranks), *options, .trap.error = inner_error(error)};
    server.depot = (Depot){server.ranks, .trap = &server.trap};
    bool good = serve(&server);
    depot_free(&server.depot);
    drop_model(&server);
    return good;
}

void posterity_ranks_dismiss(const PosterityRanks *ranks) {
    ranks_order(inner_ranks(ranks), (RankOrder){.kind = ORDER_STOP});
}
