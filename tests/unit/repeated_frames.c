/* Sharing frames changes neither what a report says nor which texts are refused. */
#include "lib/input/source.h"
#include "report/frame.h"
#include "report/json_read.h"
#include "tests/support/unit.h"

#include <string.h>

#define A "{\"pc\":\"0x1\",\"function\":\"a\"}"
#define B "{\"pc\":\"0x1\",\"function\":\"é[]{lambda},{\\\"x\\\"},\"}"
#define C "{\"pc\":\"0x2\",\"variables\":[{\"name\":\"i\"},{\"name\":\"j\"}]}"
#define THREAD(frames) "{\"frames\":[" frames "]}"

/* The reader takes its first buffer in one piece, so blanks move that buffer's end through the
 * text. */
static json_object *read_cut_at(const char *threads, size_t cut)
{
    static const char head[] = "{\"schema\":1,\"id\":\"0\",\"threads\":[";
    AUTO_FILE FILE *file = tmpfile();
    struct inquest_error error;
    char path[32];

    fprintf(file, "%-*s%s]}", (int)(SOURCE_BUFFER_SIZE - cut), head, threads);
    rewind(file);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    return json_read_file(path, &error);
}

TEST(the_report_is_the_same_wherever_it_is_cut)
{
    static const char threads[] = THREAD(A "," A "," A "," B "," A ", " A ",1," C "," A) "," THREAD(
        B "," A "," B "," C "," C "," A "," A) ",{\"other\":[" A "," A "," A "]}," THREAD("");
    char list[sizeof threads + 2];

    snprintf(list, sizeof list, "[%s]", threads);
    AUTO_JSON json_object *expected = json_tokener_parse(list);
    assert_int_equal(json_count(expected), 4);
    for (size_t cut = 0; cut < sizeof threads; cut += 3) {
        AUTO_JSON json_object *report = read_cut_at(threads, cut);
        assert_true(json_object_equal(json_get(report, "threads"), expected));
    }
}

TEST(threads_share_a_frame)
{
    AUTO_JSON json_object *report =
        read_cut_at(THREAD(A "," A "," B) "," THREAD(C "," B "," B) "," THREAD(A "," A "," B), 0);
    json_object *threads = json_get(report, "threads");

    assert_non_null(report);
    assert_ptr_equal(thread_frame(json_object_array_get_idx(threads, 0), 1).stored,
                     thread_frame(json_object_array_get_idx(threads, 2), 1).stored);
}

TEST(a_comma_after_the_last_frame_is_still_refused)
{
    assert_null(read_cut_at(THREAD(A "," A "," A) "," THREAD(A ","), 0));
    assert_null(read_cut_at(THREAD(A "," A "," A ","), 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_report_is_the_same_wherever_it_is_cut),
        cmocka_unit_test(threads_share_a_frame),
        cmocka_unit_test(a_comma_after_the_last_frame_is_still_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
