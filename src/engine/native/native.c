#include "engine/native/native.h"

#include <sys/mman.h>

#include "engine/native/recipes.h"

enum {
    TAPE_MIN = 16,
    TAPE_MAX = 400 * 1000,
    PAIRS_MAX = 12, /* a longer chain is quicker as the interpreter's loop */
    READS_MAX = 2 * PAIRS_MAX,
    VECTOR_BYTES = 32,
    HOLDERS_MAX = 14, /* the other two registers are T and U */
};

#define NEVER UINT32_MAX

/* What an instruction reads and writes. */
typedef struct {
    enum { TRANSLATED, INTERPRETED, OPAQUE } kind; /* an opaque one may read any row */
    Code code;                                     /* without its data version */
    uint32_t count;
    uint32_t operands[READS_MAX];
    uint32_t numbers; /* a bit for each operand that is a number */
} Access;

/* The registers that hold one row: one for 4 lanes, two for 8. */
typedef struct {
    bool taken, changed, pinned;
    uint32_t row, next_read;
} Holder;

typedef struct {
    Assembler assembler;
    const Plan *plan;
    int parts, holder_count;
    int32_t constants; /* where they are among the numbers */
    Holder holders[HOLDERS_MAX];
    /* The instruction at hand, and when its operands and then its result are next read. */
    Access access;
    const uint32_t *next_reads;
    int number_holders[3];
} Translator;

static void describe(const Plan *plan, const Instruction *instruction, Access *access) {
    static const struct {
        uint8_t code, count, numbers;
    } maps[] = {
#define X(name, count) {CODE_##name, count, 0},
        MAP_OPS(X)
#undef X
#define X(name, count, numbers) {CODE_##name, count, numbers},
            DATA_MAP_OPS(X)
#undef X
    };
    access->kind = OPAQUE;
    access->code = instruction->code;
    access->count = 0;
    if (instruction->code < CODE_PRIMITIVE) {
        access->code = maps[instruction->code].code;
        access->kind = RECIPES[access->code]->instruction ? TRANSLATED : INTERPRETED;
        access->count = maps[instruction->code].count;
        access->numbers = maps[instruction->code].numbers;
        memcpy(access->operands, &instruction->a, 3 * sizeof(uint32_t));
    } else if (instruction->code == CODE_CHAIN && instruction->a + instruction->b <= PAIRS_MAX) {
        access->kind = TRANSLATED;
        access->count = 2 * (instruction->a + instruction->b);
        access->numbers = 0x55555555 & ((1U << 2 * instruction->a) - 1);
        memcpy(access->operands, plan->chain_pairs.items + instruction->c, access->count * sizeof(uint32_t));
    }
}

static bool is_number(const Access *access, uint32_t operand) {
    return access->numbers >> operand & 1;
}

/* For each instruction in turn: when each operand's row is next read, and then the result's. */
static const uint32_t *find_next_reads(const Plan *plan, Arena *arena, size_t *total) {
    typedef struct {
        uint32_t from_end; /* of the tape, so that 0 is no event */
        bool is_read;
    } Event;
    Access access;
    *total = 0;
    for (size_t i = 0; i < plan->tape.count; i++) {
        describe(plan, &plan->tape.items[i], &access);
        *total += access.count + 1;
    }
    uint32_t *next = ARENA_NEW(arena, uint32_t, *total) + *total, opaque = 0, length = (uint32_t)plan->tape.count;
    Event *events = ARENA_NEW(arena, Event, plan->rows);
    for (uint32_t from_end = 1; from_end <= length; from_end++) {
        const Instruction *instruction = &plan->tape.items[length - from_end];
        describe(plan, instruction, &access);
        next -= access.count + 1;
        opaque = access.kind == OPAQUE ? from_end : opaque;
        for (uint32_t k = access.count + 1; access.kind != OPAQUE && k-- > 0;) {
            if (k < access.count && is_number(&access, k))
                continue;
            Event *event = &events[(k < access.count ? access.operands[k] : instruction->result) / ROW_UNIT];
            next[k] = event->from_end < opaque ? length - opaque : event->is_read ? length - event->from_end : NEVER;
            *event = (Event){from_end, k < access.count};
        }
    }
    return next;
}

static Location in_register(int number) {
    return (Location){IN_REGISTER, number};
}

static Location in_memory(const Translator *translator, uint32_t row, int part) {
    return (Location){IN_MEMORY, (int32_t)(row / ROW_UNIT * translator->parts + part) * VECTOR_BYTES};
}

static int register_of(const Translator *translator, int holder, int part) {
    return holder * translator->parts + part;
}

static void vacate(Translator *translator, int holder) {
    Holder *held = &translator->holders[holder];
    for (int part = 0; held->taken && held->changed && part < translator->parts; part++)
        assemble(&translator->assembler, AVX_STORE, register_of(translator, holder, part), 0,
                 in_memory(translator, held->row, part));
    *held = (Holder){0};
}

/* Takes a free holder, or else the one whose row is needed last. */
static int take_holder(Translator *translator) {
    int best = -1;
    for (int i = 0; i < translator->holder_count; i++) {
        const Holder *held = &translator->holders[i];
        if (!held->pinned &&
            (best < 0 || !held->taken ||
             (translator->holders[best].taken && held->next_read > translator->holders[best].next_read)))
            best = i;
    }
    vacate(translator, best);
    translator->holders[best].pinned = true;
    return best;
}

static int holder_of(const Translator *translator, uint32_t row) {
    for (int i = 0; i < translator->holder_count; i++)
        if (translator->holders[i].taken && translator->holders[i].row == row)
            return i;
    return -1;
}

static Location row_location(const Translator *translator, uint32_t row, int part) {
    int holder = holder_of(translator, row);
    return holder < 0 ? in_memory(translator, row, part) : in_register(register_of(translator, holder, part));
}

static void broadcast(Translator *translator, int to, uint32_t number) {
    assemble(&translator->assembler, AVX_BROADCAST, to, 0, (Location){IN_NUMBERS, (int32_t)(number * sizeof(double))});
}

static void load_operand(Translator *translator, uint32_t k) {
    uint32_t operand = translator->access.operands[k];
    if (is_number(&translator->access, k)) {
        translator->number_holders[k] = take_holder(translator);
        broadcast(translator, register_of(translator, translator->number_holders[k], 0), operand);
    } else if (holder_of(translator, operand) < 0) {
        int holder = take_holder(translator);
        translator->holders[holder] = (Holder){.taken = true, .pinned = true, .row = operand};
        for (int part = 0; part < translator->parts; part++)
            assemble(&translator->assembler, AVX_LOAD, register_of(translator, holder, part), 0,
                     in_memory(translator, operand, part));
    }
}

static Location locate(const Translator *translator, Name name, int result, int part) {
    if (name >= ZEROS)
        return (Location){IN_NUMBERS, translator->constants + (int32_t)(name - ZEROS) * VECTOR_BYTES};
    if (name >= R)
        return in_register(name == R      ? register_of(translator, result, part)
                           : name == NONE ? 0
                                          : HOLDERS_MAX + (name == U));
    if (is_number(&translator->access, name))
        return in_register(register_of(translator, translator->number_holders[name], 0));
    return row_location(translator, translator->access.operands[name], part);
}

static int translate_map(Translator *translator) {
    const Access *access = &translator->access;
    const RecipeStep *recipe = RECIPES[access->code];
    bool comes_first[MAGNITUDES + 1] = {0};
    int length = 0;
    for (; length < RECIPE_LENGTH_MAX && recipe[length].instruction; length++)
        comes_first[recipe[length].first] = true;
    for (uint32_t k = 0; k < access->count; k++)
        if (!is_number(access, k) && holder_of(translator, access->operands[k]) >= 0)
            translator->holders[holder_of(translator, access->operands[k])].pinned = true;
    for (uint32_t k = 0; k < access->count; k++)
        if (comes_first[k] || is_number(access, k))
            load_operand(translator, k);
    int result = take_holder(translator);
    for (int part = 0; part < translator->parts; part++) {
        for (const RecipeStep *step = recipe; step < recipe + length; step++) {
            assemble(&translator->assembler, step->instruction, locate(translator, step->result, result, part).at,
                     locate(translator, step->first, result, part).at, locate(translator, step->second, result, part));
            if (step->instruction == AVX_COMPARE)
                assemble_byte(&translator->assembler, step->last);
            else if (step->instruction == AVX_BLEND)
                assemble_byte(&translator->assembler, locate(translator, step->last, result, part).at << 4);
        }
    }
    return result;
}

/* In the interpreter's order: two sums by turns, starting afresh at the first product of two rows. */
static int translate_chain(Translator *translator, const Instruction *instruction) {
    Assembler *assembler = &translator->assembler;
    const Access *access = &translator->access;
    int sums[2];
    bool started[2] = {false, false};
    for (int turn = 0; turn < 2; turn++)
        sums[turn] = take_holder(translator);
    for (uint32_t pair = 0; 2 * pair < access->count; pair++) {
        bool by_number = pair < instruction->a;
        uint32_t turn = (by_number ? pair : pair - instruction->a) % 2, factor = access->operands[2 * pair];
        if (by_number)
            broadcast(translator, HOLDERS_MAX, factor);
        for (int part = 0; part < translator->parts; part++) {
            Location first = by_number ? in_register(HOLDERS_MAX) : row_location(translator, factor, part);
            if (first.kind != IN_REGISTER)
                assemble(assembler, AVX_LOAD, HOLDERS_MAX, 0, first);
            assemble(assembler, started[turn] ? AVX_FMADD : AVX_MULTIPLY, register_of(translator, sums[turn], part),
                     first.kind == IN_REGISTER ? first.at : HOLDERS_MAX,
                     row_location(translator, access->operands[2 * pair + 1], part));
        }
        started[turn] = true;
    }
    for (int part = 0; started[1] && part < translator->parts; part++) {
        int sum = register_of(translator, sums[0], part);
        assemble(assembler, AVX_ADD, sum, sum, in_register(register_of(translator, sums[1], part)));
    }
    return sums[0];
}

static void translate_instruction(Translator *translator, const Instruction *instruction) {
    const Access *access = &translator->access;
    int result = access->code == CODE_CHAIN ? translate_chain(translator, instruction) : translate_map(translator);
    for (uint32_t k = 0; k < access->count; k++) /* of a row that is read twice, the last read knows best */
        if (!is_number(access, k) && holder_of(translator, access->operands[k]) >= 0)
            translator->holders[holder_of(translator, access->operands[k])].next_read = translator->next_reads[k];
    for (int i = 0; i < translator->holder_count; i++) {
        Holder *held = &translator->holders[i];
        held->pinned = false;
        held->taken = held->taken && held->next_read != NEVER && held->row != instruction->result;
    }
    uint32_t next_read = translator->next_reads[access->count];
    translator->holders[result] = (Holder){next_read != NEVER, true, false, instruction->result, next_read};
}

static void translate(Translator *translator, const Machine *machine) {
    const Plan *plan = translator->plan;
    uint32_t waiting = 0; /* the first instruction that has been left to the interpreter, but not yet handed over */
    assemble_entry(&translator->assembler);
    for (uint32_t i = 0; i < plan->tape.count; i++) {
        describe(plan, &plan->tape.items[i], &translator->access);
        bool translated = translator->access.kind == TRANSLATED, last = i + 1 == plan->tape.count;
        for (int holder = 0; !translated && holder < translator->holder_count; holder++)
            vacate(translator, holder);
        if ((translated || last) && waiting < i)
            assemble_call(&translator->assembler, (uintptr_t)machine->interpret, waiting, i);
        if (translated) {
            translate_instruction(translator, &plan->tape.items[i]);
            waiting = i + 1;
        }
        translator->next_reads += translator->access.count + 1;
    }
    assemble_exit(&translator->assembler);
}

/* The plan's numbers, and after them the recipes' constants, four times each. */
static const double *numbers_and_constants(const Plan *plan, Arena *arena, int32_t *constants) {
    static const Real values[CONSTANT_COUNT] = {{.number = 0}, {.number = 1}, {.number = -0.0}, {.bits = INT64_MAX}};
    size_t first = (plan->numbers.count + 3) / 4 * 4;
    Real *numbers = arena_lines(arena, first + 4 * (size_t)CONSTANT_COUNT, sizeof *numbers);
    for (size_t i = 0; i < plan->numbers.count; i++)
        numbers[i].number = plan->numbers.items[i];
    for (size_t i = 0; i < 4 * (size_t)CONSTANT_COUNT; i++)
        numbers[first + i] = values[i / 4];
    *constants = (int32_t)(first * sizeof(double));
    return &numbers->number;
}

void native_translate(Machine *machine, Arena *arena) {
    const Plan *plan = machine->plan;
    int parts = machine->lanes / 4;
    if (plan->tape.count < TAPE_MIN || plan->tape.count > TAPE_MAX || plan->rows * parts > INT32_MAX / VECTOR_BYTES ||
        plan->numbers.count > INT32_MAX / 16)
        return;
    Translator translator = {.plan = plan, .parts = parts, .holder_count = HOLDERS_MAX / parts};
    machine->native.numbers = numbers_and_constants(plan, arena, &translator.constants);
    ArenaMark mark = arena_mark(arena);
    size_t reads;
    translator.next_reads = find_next_reads(plan, arena, &reads);

    /* Each read or result may cost a store, a load and its share of a recipe. Pages that stay unused cost nothing. */
    size_t size = (reads + 2) * (CALL_BYTES + (2 + RECIPE_LENGTH_MAX) * INSTRUCTION_BYTES_MAX * (size_t)parts);
    void *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code != MAP_FAILED) {
        translator.assembler.next = code;
        translate(&translator, machine);
        machine->native.code = code;
        machine->native.size = size;
        if (mprotect(code, size, PROT_READ | PROT_EXEC) != 0)
            native_release(machine);
    }
    arena_release(arena, mark);
}

void native_release(Machine *machine) {
    if (machine->native.code)
        munmap(machine->native.code, machine->native.size);
    machine->native.code = NULL;
}
