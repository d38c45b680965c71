/* Crashes that were meant to happen. They join no group and fail no gate, but every output counts
 * and names them. */
#pragma once

#include "report/json_value.h"
#include "report/render/phrases.h"

/* An entry of a summary's "expected". Only the reason cannot be NULL. */
struct expected_crash {
    const char *reason, *program, *test, *title;
    int64_t count;
};

struct expected_crash expected_crash_of_report(json_object *report);
struct expected_crash expected_crash_read(json_object *entry);

/* `*set` starts as NULL. Crashes that are alike share an entry. */
void expected_set_add(json_object **set, struct expected_crash crash);
/* Sorted; NULL if there are none. */
json_object *expected_set_list(json_object *set);

int64_t summary_count_expected(json_object *summary);
/* "Cart.Refund in cart_test", with the title if there is one. */
struct sentence phrase_expected(const struct expected_crash *crash);

/* The table of them on the summary's page. */
void summary_write_expected_html(FILE *out, json_object *summary);
