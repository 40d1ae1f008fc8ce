#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/random.h"
#include "io/number.h"
#include "io/stan_csv.h"
#include "io/stan_json.h"

static bool parse(Dataset *dataset, const char *text, Error *error) {
    return stan_json_parse(dataset, &(Source){"d.json", text, strlen(text)}, error);
}

static void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text ? text : "", part);
}

static void assert_reads_as(const char *text, const char *expected) {
    Dataset dataset = {0};
    Error error;
    if (!parse(&dataset, text, &error))
        fail_msg("%s", error.message);
    Text written = {0};
    stan_json_write(&written, &dataset);
    assert_contains(written.bytes, expected);
    text_free(&written);
    dataset_free(&dataset);
}

static void json_values(void **state) {
    (void)state;
    assert_reads_as("{\"a\": 3.0}", "\"a\": 3\n");
    assert_reads_as("{\"a\": [30000000000000000000, -9223372036854775809000]}", "[3e+19,-9.223372036854776e+21]");
    assert_reads_as("{\"a\": [Inf, \"-inf\", -Infinity, NaN, \"+Infinity\", 1e999, 1e-999, 5e-324]}",
                    "[\"Inf\",\"-Inf\",\"-Inf\",\"NaN\",\"Inf\",\"Inf\",0,5e-324]");
    assert_reads_as("{\"a\": [[1, 2, \"3\"], [true, .5, +6]]}", "[[1,2,3],[1,0.5,6]]");
    assert_reads_as("{\"a\": [], \"b\": [[], []]}", "\"a\": [],\n  \"b\": [[],[]]");
    assert_reads_as("{\"t\": [{\"1\": 1, \"2\": [2, 3]}, {\"2\": [5, 6], \"1\": 4}]}",
                    "\"t.1\": [1,4],\n  \"t.2\": [[2,3],[5,6]]");
    assert_reads_as("// it's 7\r\n{'x1': [1, /* 9, */ 2,\r\n 3,], \"note\": \"5, \\\"6\",}", "{\n  \"x1\": [1,2,3]\n}");
}

static void every_nan_is_the_same(void **state) {
    (void)state;
    Dataset dataset = {0};
    Error error;
    assert_true(parse(&dataset, "{\"a\": [-NaN, \"nan(7)\"]}", &error));
    assert_memory_equal(dataset_find(&dataset, "a")->values, ((double[]){NAN, NAN}), 2 * sizeof(double));
    dataset_free(&dataset);
}

static void unreadable_variables_are_kept_apart(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"[[1, 2], null]", "d.json: a[2] makes the array ragged"},
        {"[1, 2, \"no\"]", "a[3] is the text \"no\""},
        {"[[1, 2], [3]]",
         "a[2] makes the array ragged: it implies size 2 x 1, but the first element implies size 2 x 2"},
        {"[1, [2]]", "a[2] makes the array ragged"},
        {"[[], [2]]", "a[2] makes the array ragged"},
        {"[{\"1\": 1, \"2\": [\"x\"]}]", "a[1].2[1] is the text"},
        {"[{\"1\": 1, \"2\": 1}, {\"1\": 1}]", "a.2 is missing from some elements"},
        {"[[[[[[[[[[[[[1]]]]]]]]]]]]]", "nested more than 12 deep"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Dataset dataset = {0};
        Error text, error;
        error_set(&text, "{\"a\": %s, \"ab\": 7}", cases[i][0]);
        assert_true(parse(&dataset, text.message, &error));
        assert_int_equal(dataset.items.count, 1);
        assert_true(dataset_find(&dataset, "ab")->values[0] == 7 && !dataset_fault(&dataset, "ab"));
        assert_contains(dataset_fault(&dataset, "a"), cases[i][1]);
        assert_contains(dataset_fault(&dataset, "a.1"), cases[i][1]);
        dataset_free(&dataset);
    }
}

static void bad_json_is_refused_with_its_place(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"{\"a\": [1.25, 2.5],\n \"b\": [10.5, 20 30]}", "d.json:2:17: error: this is not valid JSON"},
        {"{\"a\": 2,5}", "1:8: error: two numbers"},
        {"{\"a\": [1,000]}", "1:10: error: this is not a number"},
        {"{\"a\": [1.2.3]}", "1:8: error: this is not a number"},
        {"{\"a\": 1, \"a\": 2}", "a is given twice"},
        {"{\"b\": 1, \"old\": 2}", "old is given twice, also by d.json"},
        {"{a: 1}", "quotation marks"},
        {"{\"a\": [1, 2", "ends too soon"},
        {"{\"a\": 1} {\"b\": 2}", "more after its end"},
        {"N <- 3", "not a JSON object"},
        {" \n", "empty"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Dataset dataset = {0};
        Error error;
        assert_true(parse(&dataset, "{\"old\": 1}", &error));
        assert_false(parse(&dataset, cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
        assert_int_equal(dataset.items.count, 1);
        dataset_free(&dataset);
    }
}

/* Whatever damaged JSON is taken must come out as whole arrays. */
static void damaged_json(void **state) {
    (void)state;
    const char alphabet[] = "[]{},:\"'\\/*-.0e1n \n";
    Random random = random_stream(1, 0, 0, 0);
    for (int trial = 0; trial < 5000; trial++) {
        char text[] = "{\"a\": [[1, 2.5], [3, \"Inf\"]], /* c */ \"t\": [{\"1\": [], \"2\": -4e2}], \"n\": null}";
        for (int edit = 0; edit <= trial % 3; edit++)
            text[random_below(&random, sizeof text - 1)] = alphabet[random_below(&random, sizeof alphabet)];
        Dataset dataset = {0};
        Error error;
        if (!parse(&dataset, text, &error))
            assert_contains(error.message, "d.json");
        for (size_t i = 0; i < dataset.items.count; i++) {
            size_t count = 1;
            for (int d = 0; d < dataset.items.items[i].rank; d++)
                count *= dataset.items.items[i].sizes[d];
            assert_int_equal(count, dataset.items.items[i].count);
        }
        dataset_free(&dataset);
    }
}

static void assert_fewest_digits(double value) {
    char text[NUMBER_TEXT_MAX + 1], shorter[NUMBER_TEXT_MAX];
    text[number_to_text(value, text)] = '\0';
    if (strtod(text, NULL) != value)
        fail_msg("%a was written as %s", value, text);
    int digits = 0;
    for (const char *at = text + strspn(text, "-0."); *at && *at != 'e'; at++)
        digits += *at != '.';
    snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
    if (digits > 1 && value != floor(value) && strtod(shorter, NULL) == value)
        fail_msg("%s could be %s", text, shorter);
}

static void numbers_have_the_fewest_digits(void **state) {
    (void)state;
    Random random = random_stream(3, 0, 0, 0);
    for (int power = -15; power < 52; power++) {
        double edges[] = {ldexp(1, power), pow(10, power % 16)};
        for (int i = 0; i < 2; i++) {
            assert_fewest_digits(nextafter(edges[i], 0));
            assert_fewest_digits(edges[i]);
            assert_fewest_digits(nextafter(edges[i], INFINITY));
        }
        for (int i = 0; i < 300; i++) {
            double value = ldexp(1 + random_uniform(&random), power), scale = pow(10, i % 17);
            assert_fewest_digits(value);
            assert_fewest_digits(-round(value * scale) / scale);
        }
    }
}

static bool write_and_open(const char *head, const double *values, size_t rows, StanCsv *csv, Error *error) {
    static char path[32]; /* which the reader borrows */
    close(mkstemp(strcpy(path, "/tmp/posterity-csv-XXXXXX")));
    OutputFile file = file_create(path);
    file_write(&file, head, strlen(head));
    stan_csv_write_rows(&file, values, rows, 2, rows);
    assert_true(file_close(&file, error));
    bool good = stan_csv_open(csv, path, error);
    unlink(path);
    return good;
}

static void csv_reads_back_exactly(void **state) {
    (void)state;
    enum { ROWS = 5000 };
    static double values[2 * ROWS] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 1e15, -123456789012345, 5e-324};
    Random random = random_stream(2, 0, 0, 0);
    for (int i = 8; i < 2 * ROWS; i++) {
        uint64_t bits = random_bits(&random);
        memcpy(&values[i], &bits, sizeof bits);
        values[i] = isnan(values[i]) || bits % 4 == 0 ? values[i - 1] : values[i];
    }
    Arena arena = {0};
    StanCsv csv;
    Error error;
    assert_true(write_and_open("# head\nlp__,a.1\r\n7,8\r\n\n" STAN_CSV_ADAPTED "\n", values, ROWS, &csv, &error));
    assert_true(csv.columns == 2 && csv.warmup_rows == 1 && csv.rows == ROWS);
    static double warmup[2], found[2 * ROWS];
    assert_true(stan_csv_read_rows(&csv, warmup, 1, 1, &error) && warmup[1] == 8);
    assert_true(stan_csv_read_rows(&csv, found, ROWS, ROWS, &error));
    assert_string_equal(csv.names[1], "a.1");
    assert_memory_equal(found, values, sizeof values);
    stan_csv_close(&csv);

    const char *bad[][2] = {{"a,b\n1,2\n3\n", ":3: error: this row has fewer"},
                            {"a,b\n1,2,3\n", ":2: error: this row has more"},
                            {"a,b\n1,2x\n", "b is not a number"},
                            {"# only this\n", "no header"}};
    for (int i = 0; i < 4; i++) {
        assert_false(write_and_open(bad[i][0], NULL, 0, &csv, &error) &&
                     stan_csv_read_rows(&csv, NULL, csv.rows, 0, &error));
        stan_csv_close(&csv);
        assert_contains(error.message, bad[i][1]);
    }
    assert_string_equal(stan_csv_label(&arena, "t.1.12:2.3.real"), "t[1,12].2[3].real");
    arena_free(&arena);
}

static void a_full_disk_is_an_error(void **state) {
    (void)state;
    OutputFile file = file_create("/dev/full");
    stan_csv_write_rows(&file, (double[]){1}, 1, 1, 1);
    Error error;
    assert_false(file_close(&file, &error));
    assert_contains(error.message, "No space left");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_values),
        cmocka_unit_test(every_nan_is_the_same),
        cmocka_unit_test(unreadable_variables_are_kept_apart),
        cmocka_unit_test(bad_json_is_refused_with_its_place),
        cmocka_unit_test(damaged_json),
        cmocka_unit_test(numbers_have_the_fewest_digits),
        cmocka_unit_test(csv_reads_back_exactly),
        cmocka_unit_test(a_full_disk_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
