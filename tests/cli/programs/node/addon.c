/* A native addon whose one function writes through a null pointer. Node-API is a stable ABI, so the
 * two calls are declared here and Node's headers are not needed. */
#include <stddef.h>

int napi_create_function(void *env, const char *name, size_t length,
                         void *(*callback)(void *, void *), void *data, void **result);
int napi_set_named_property(void *env, void *object, const char *name, void *value);
void *napi_register_module_v1(void *env, void *exports);

static int *volatile counter;

static void *store_count(void *env, void *call)
{
    *counter = env != call;
    return NULL;
}

void *napi_register_module_v1(void *env, void *exports)
{
    void *function;

    napi_create_function(env, "store", 5, store_count, NULL, &function);
    napi_set_named_property(env, exports, "store", function);
    return exports;
}
