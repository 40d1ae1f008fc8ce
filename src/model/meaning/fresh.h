/* Putting new data, and symbols for the observed variables, in the place of a model's own data. */
#pragma once

#include "model/meaning/meaning.h"

/* The summaries of the training data, such as mean(x), that the program works out. */
typedef struct Learnt Learnt;

/* Traces the program on its own data. The result lives in `arena`. Fails, by line, if
 * the program learns from its rows in a way that cannot be kept for new ones. */
Learnt *learnt_create(const Meaning *meaning, const Dataset *fresh, Arena *arena);
/* From now on the tracer gives the training values for those summaries. */
void learnt_replay(Learnt *learnt, Meaning *meaning);
/* Ends that once the transformed data have run, unless later blocks need it too. */
void learnt_leave_data(const Learnt *learnt, Meaning *meaning);
/* From now on it fails if one is asked for, since generated quantities could mean either value. */
void learnt_forbid(Learnt *learnt);
/* "mean(x), sd(x)"; NULL if there are none. */
const char *learnt_list(const Learnt *learnt, Arena *arena);

/* Reads the data again and reruns the transformed data. A variable that has no value that fits becomes a symbol that
 * stands for nothing, and each of `observed` a symbol that stands for its value. */
void meaning_rebind(Meaning *meaning, const Dataset *fresh, const VariableSet *observed);
/* Fails unless each parameter has the size that it had with the model's own data. */
void meaning_check_sizes(Meaning *meaning);

/* The data variables that the new data give. Fails if there are none. */
VariableSet fresh_variables(Meaning *meaning, const Dataset *fresh);
