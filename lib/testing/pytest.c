#include "lib/testing/pytest.h"

#include "lib/testing/test.h"
#include "lib/testing/variables.h"

#include <fnmatch.h>

static const char *const stages[] = {" (setup)", " (call)", " (teardown)"};

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

size_t pytest_name_length(const char *value)
{
    for (size_t i = 0; i < LENGTH(stages); i++)
        if (ends_with(value, stages[i]))
            return strlen(value) - strlen(stages[i]);
    return strlen(value);
}

bool pytest_is_setup(const char *value)
{
    return ends_with(value, stages[0]);
}

static bool is_python(const struct module_map *map)
{
    ARRAY_FOR_EACH (module, &map->modules)
        if (fnmatch((*module)->is_program ? "*py[tp][hy]*" : "libpython*",
                    basename((*module)->info.path), 0) == 0)
            return true;
    return false;
}

bool pytest_find(struct frame_model *model, size_t thread, struct inquest_test *test)
{
    struct module_map *map = model->unwinder->map;
    const char *value = is_python(map) ? variable_set_since(map, PYTEST_VARIABLE) : NULL;

    (void)thread;
    if (!value) {
        value = variable_at_start(map, PYTEST_VARIABLE);
        if (!value || pytest_is_setup(value))
            return false;
        test->is_inherited = true;
    }
    test->is_setup = pytest_is_setup(value);
    if (pytest_name_length(value))
        test->name = arena_copy(&model->unwinder->arena, value, pytest_name_length(value));
    return true;
}
