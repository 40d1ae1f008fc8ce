/* What the fuzz targets share: a folder for the files that they hand to the library. */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "posterity.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* In the working folder, which `make fuzz` gives each target to itself. */
#define SCRATCH "scratch"

/* Parts an input that holds two files. */
#define DIVIDER "====\n"

static inline void scratch_write(const char *path, const void *bytes, size_t size) {
    mkdir(SCRATCH, 0777);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
}
