#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"

int usage_error(Invocation *call, const char *format, ...) {
    if (call->status == EXIT_OK) {
        va_list arguments;
        va_start(arguments, format);
        fputs("error: ", stderr);
        vfprintf(stderr, format, arguments);
        fprintf(stderr, "\nhint: posterity %s --help lists the options and gives an example\n", call->command->name);
        va_end(arguments);
    }
    return call->status = EXIT_USAGE;
}

/* The tables live on the command's stack, so what popt allocated for them is noted while they last. */
static void take_values(Invocation *call, const struct poptOption *table) {
    for (; table->longName || table->arg; table++) {
        if (table->argInfo == POPT_ARG_INCLUDE_TABLE)
            take_values(call, table->arg);
        else if (table->argInfo == POPT_ARG_ARGV && *(Option *)table->arg && call->given_count < OPTIONS_MAX)
            call->given[call->given_count++] = *(Option *)table->arg;
    }
}

static void print_help(const Invocation *call) {
    char usage[200];
    snprintf(usage, sizeof usage, "%s %s [OPTION...]", call->command->name, call->command->operands);
    poptSetOtherOptionHelp(call->context, usage);
    printf("%s.\n\n", call->command->summary);
    poptPrintHelp(call->context, stdout, 0);
    printf("\nExample:\n  %s\n", call->command->example);
}

static void visit_options(const struct poptOption *table, OptionVisitor *visit) {
    for (; table->longName || table->arg; table++) {
        if (table->argInfo == POPT_ARG_INCLUDE_TABLE)
            visit_options(table->arg, visit);
        else
            visit(table);
    }
}

bool parse_options(Invocation *call, struct poptOption *table) {
    if (call->visit) {
        visit_options(table, call->visit);
        return false;
    }
    int help = 0;
    struct poptOption all[] = {
        {"help", 'h', POPT_ARG_NONE, &help, 0, "show this help", NULL}, OPTION_GROUP(table, NULL), POPT_TABLEEND};
    call->argv[0] = "posterity";
    call->context = poptGetContext("posterity", call->argc, call->argv, all, POPT_CONTEXT_NO_EXEC);
    int result = poptGetNextOpt(call->context);
    take_values(call, table);
    call->operands = poptGetArgs(call->context);
    while (call->operands && call->operands[call->operand_count])
        call->operand_count++;
    if (help)
        print_help(call);
    else if (result < -1)
        usage_error(call, "%s: %s", poptBadOption(call->context, 0), poptStrerror(result));
    else if (call->operand_count < call->command->operands_least)
        usage_error(call, "%s needs %s", call->command->name, call->command->operands);
    else if (call->operand_count > call->command->operands_most)
        usage_error(call, "%s takes %s alone, so '%s' needs an option before it, such as --data", call->command->name,
                    call->command->operands, call->operands[call->command->operands_most]);
    return !help && call->status == EXIT_OK;
}

void invocation_free(Invocation *call) {
    for (int i = 0; i < call->given_count; i++) {
        for (Option value = call->given[i]; *value; value++)
            free((char *)*value);
        free(call->given[i]);
    }
    poptFreeContext(call->context);
}

const char *option_text(Option option) {
    while (option && option[1])
        option++;
    return option ? *option : NULL;
}

long long option_whole(Invocation *call, const char *name, Option option, long long least, long long most,
                       long long fallback) {
    const char *text = option_text(option);
    if (!text)
        return fallback;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || errno || value < least || value > most)
        usage_error(call, "--%s takes a whole number from %lld to %lld, not '%s'", name, least, most, text);
    return value;
}

double option_real(Invocation *call, const char *name, Option option, double above, double below, double fallback) {
    const char *text = option_text(option);
    if (!text)
        return fallback;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value > above && value < below))
        usage_error(call, "--%s takes a number above %g and below %g, not '%s'", name, above, below, text);
    return value;
}

int option_choice(Invocation *call, const char *name, Option option, const char *const *names) {
    const char *text = option_text(option);
    char list[256] = "";
    for (int i = 0; text && names[i]; i++) {
        if (strcasecmp(text, names[i]) == 0)
            return i;
        size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s%s", i == 0 ? "" : names[i + 1] ? ", " : " or ", names[i]);
    }
    if (text)
        usage_error(call, "--%s takes %s, not '%s'", name, list, text);
    return -1;
}
