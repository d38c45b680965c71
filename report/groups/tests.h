/* The tests in which a group's crashes happened. */
#pragma once

#include "report/json_value.h"
#include "report/render/phrases.h"

/* NULL if it has none, or it is a privileged process's, whose data no summary holds. */
const char *report_shareable_test(json_object *report);

/* A set is an object whose keys are the names. `*set` starts as NULL, and so may `name` be. */
void test_set_add(json_object **set, const char *name);
void test_set_merge(json_object **set, json_object *other);
/* Adds those of a summary's group. */
void test_set_add_listed(json_object **set, json_object *group);
/* Gives a summary's group its "tests". */
void test_set_write(json_object *set, json_object *group);

/* "Cart.Add, Cart.Refund, Cart.Total and 4 more". It may be empty. */
struct sentence phrase_tests(json_object *group);
/* For the group's card. */
void group_write_tests_html(FILE *out, json_object *group);
