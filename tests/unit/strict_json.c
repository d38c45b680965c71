/* Text outside ASCII is read by every json-c, and the rest of a document stays strict. */
#include "report/strict_json.h"

#include "tests/support/unit.h"

#include <string.h>

static json_tokener *tokener_with(int flags)
{
    json_tokener *tokener = json_tokener_new();

    json_tokener_set_flags(tokener, flags);
    return tokener;
}

TEST(text_is_kept_wherever_the_document_is_cut)
{
    const char *text = "{\"é\":[\"a\\\"ü\\\"€\\\\\",\"𝄞\\n\",1],\"b\":\"ß\"}";
    int size = (int)strlen(text);

    for (int cut = 0; cut < size; cut++) {
        json_tokener *tokener = tokener_with(JSON_TOKENER_STRICT);
        assert_null(json_parse_strictly(tokener, text, cut));
        assert_int_equal(json_tokener_get_error(tokener), json_tokener_continue);
        json_object *value = json_parse_strictly(tokener, text + cut, size - cut);
        assert_string_equal(json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN), text);
        assert_int_equal(json_tokener_get_parse_end(tokener), size - cut);
        json_object_put(value);
        json_tokener_free(tokener);
    }
}

TEST(mistakes_are_refused_at_their_byte)
{
    static const struct {
        const char *text;
        size_t offset;
    } mistakes[] = {{"[\"é\",]", 6}, {"[\"é\" /**/]", 6}, {"[é]", 1},  {"[\"\\é\"]", 3},
                    {"[\"é\"]x", 6}, {"[\"é\"]é", 6},     {"[] é", 3}, {"[1é]", 2}};

    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        json_tokener *tokener = tokener_with(JSON_TOKENER_STRICT);
        assert_null(json_parse_strictly(tokener, mistakes[i].text, (int)strlen(mistakes[i].text)));
        assert_true(json_tokener_get_error(tokener) > json_tokener_continue);
        assert_int_equal(json_tokener_get_parse_end(tokener), mistakes[i].offset);
        json_tokener_free(tokener);
    }
}

TEST(another_document_may_follow_when_that_is_allowed)
{
    const char *text = "[\"é\"][\"ü\"]";
    json_tokener *tokener = tokener_with(STRICT_JSON_SEQUENCE);
    json_object *value = json_parse_strictly(tokener, text, (int)strlen(text));

    assert_string_equal(json_object_get_string(json_object_array_get_idx(value, 0)), "é");
    assert_int_equal(json_tokener_get_parse_end(tokener), 6);
    json_object_put(value);
    json_tokener_free(tokener);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_kept_wherever_the_document_is_cut),
        cmocka_unit_test(mistakes_are_refused_at_their_byte),
        cmocka_unit_test(another_document_may_follow_when_that_is_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
