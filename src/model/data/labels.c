/* Showing labels in the place of indices. */
#include <stdlib.h>

#include "model/data/binder.h"

char *label_text(Arena *arena, const char *label) {
    char *text = arena_text(arena, label, strlen(label));
    for (char *at = text; at && *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7F')
            *at = ' ';
    return text;
}

static const SizedType *declaration_of(const Program *program, const char *name) {
    for (BlockKind kind = BLOCK_DATA; kind < BLOCK_COUNT; kind++) {
        const Stmt *block = program->blocks[kind];
        for (int i = 0; kind != BLOCK_MODEL && i < block->count; i++)
            if (block->statements[i]->kind == STMT_DECLARE && strcmp(block->statements[i]->variable->name, name) == 0)
                return block->statements[i]->sized;
    }
    return NULL;
}

/* Whether any dimension has labels. */
static bool find_labels(Labels *labels, const SizedType *sized, const Dataset *data) {
    bool any = false;
    for (int d = 0; d < RANK_MAX; d++) {
        const Expr *size = declared_size(sized, d);
        const DataItem *item = size && size->kind == EXPR_VARIABLE ? dataset_find(data, size->name) : NULL;
        labels[d] = item ? item->labels : (Labels){0};
        any |= labels[d].count > 0;
    }
    return any;
}

/* The name has the indices, as in "a.1.2". */
static const char *labelled(Arena *arena, const ModelColumn *column, const Labels *labels) {
    const char *at = column->name + strlen(column->variable), *label = column->variable;
    for (int d = 0; label && d < RANK_MAX && at[0] == '.' && at[1] >= '1' && at[1] <= '9'; d++) {
        char *end;
        size_t index = strtoul(at + 1, &end, 10);
        const char *text = index <= labels[d].count ? label_text(arena, labels[d].texts[index - 1])
                                                    : arena_format(arena, "%zu", index);
        label = text ? arena_format(arena, "%s%c%s", label, d ? ',' : '[', text) : NULL;
        at = end;
    }
    return label ? arena_format(arena, "%s]%s", label, at) : NULL;
}

bool columns_label(ModelColumn *columns, size_t count, const Program *program, const Dataset *data, Arena *arena) {
    Labels labels[RANK_MAX];
    bool any = false;
    for (size_t c = 0; c < count; c++) {
        if (c == 0 || strcmp(columns[c].variable, columns[c - 1].variable) != 0) {
            const SizedType *sized = declaration_of(program, columns[c].variable);
            any = sized && sized->type.kind != TYPE_TUPLE && find_labels(labels, sized, data);
        }
        if (any && !(columns[c].label = labelled(arena, &columns[c], labels)))
            return false;
    }
    return true;
}
