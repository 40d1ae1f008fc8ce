#include "api/objects.h"

#include <stdlib.h>

const char *posterity_version(void) {
    return POSTERITY_VERSION;
}

void posterity_text_free(char *text) {
    free(text);
}

void *no_memory(Error *error) {
    error_set(error, "error: out of memory");
    return NULL;
}

char *public_text(Text *text, PosterityError *error) {
    char *bytes = text_take(text);
    return bytes ? bytes : no_memory(inner_error(error));
}
