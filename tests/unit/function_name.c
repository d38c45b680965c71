/* From a symbol to the name in a frame, and on to the name in a signature. */
#include "report/function_name.h"

#include "lib/base/array.h"
#include "lib/elf/demangle.h"
#include "tests/support/unit.h"

#include <string.h>

static void assert_plain(const char *symbol, const char *file, const char *expected)
{
    struct arena arena = {0};
    char plain[MAX_PLAIN_NAME];

    plain_name_in(readable_name(symbol, &arena), file, plain);
    assert_string_equal(plain, expected);
    arena_deinit(&arena);
}

TEST(every_build_of_a_function_has_one_name)
{
    static const char *const names[][20] = {
        {"parse", "parse.constprop.0.isra.0", "parse.part.3.cold", "parse.cold.1",
         "parse.lto_priv.2", "parse.llvm.8812", "parse.__part.4", "parse.__uniq.1234.llvm.5",
         "parse.avx2", "parse.default.1", "parse.sse4.2.0", "parse.arch_haswell", "parse@@LIB_1.2",
         "parse._omp_fn.0", "parse.omp_outlined_debug__.2", "parse.3", "_ZL5parsei",
         "_Z5parsei.llvm.9AF3", "_ZN12_GLOBAL__N_15parseEi.cold"},
        {"run::{lambda}", "_ZZ3runvENKUliE0_clEi", "_ZZ3runvENK3$_1clEi",
         "run::{lambda}::operator()", "run::<lambda(int)>::operator()<int>",
         "_ZZ3runvENUliE_4_FUNEi"},
        {"Box::operator<<", "_ZN3BoxIiElsIiEEbT_", "Box<int>::operator<< <int>"},
        {"Box::operator new[]", "_ZN3BoxnaEm"},
        {"Box::operator bool", "_ZNK3BoxcvbEv"},
        {"Box::name", "_ZNO3Box4nameB5cxx11Ev", "Box<(1>2), &operator< >::name(int)"},
        {"{static initializer}", "_GLOBAL__sub_I_main.cpp", "__cxx_global_var_init.2"},
        {"<r::Cart as r::Total>::total::{closure}", "<r::Cart<T> as r::Total>::total::{{closure}}",
         "<r::Cart<u8> as r::Total>::total::<i32>::{closure#1}",
         "r::sums::<impl r::Total for r::Cart<T>>::total::{{closure}}::h0123456789abcdef"},
        {"r::Cart::sum", "r::Cart<T>::sum", "<r::Cart<u8>>::sum::<u8>",
         "r::sums::<impl r::Cart<T>>::sum", "_ZN1r4Cart3sum17h0123456789abcdefE.llvm.7AB"},
        {"<(u8, fn() -> i32) as r::Total>::total", "<(u8,fn() .> i32) as r::Total>::total"},
        {"shop.Cart.total", "_D4shop4Cart5totalMxFiZl", "_D4shop4Cart5totalMFiZl.part.0"},
        {"shop.Box.this.{lambda}", "_D4shop__T3BoxTiZQh6__ctorMFiZ9__lambda3MFiZl"},
        {"shop::add", "__shop_MOD_add", "__shop.impl_MOD_add", "_QMshopPadd", "_QMshopSimplPadd",
         "__shop_MOD_add._omp_fn.1", "_QMshopPadd..omp_par"},
        {"inner", "inner.0", "_QMshopFaddPinner", "_QFPinner"},
        {"MAIN__", "_QQmain"},
        {"Shop.total_2", "camlShop__total_2_139", "camlShop.total_2_7", "camlShop$total_2_7"},
        {"shop.Box.peek", "shop.Box(u32).peek__anon_22780"},
    };

    for (size_t i = 0; i < LENGTH(names); i++)
        for (size_t j = 1; j < LENGTH(*names) && names[i][j]; j++)
            assert_plain(names[i][j], NULL, names[i][0]);
}

TEST(look_alikes_are_left_alone)
{
    static const char *const names[] = {
        "sha_256",           "cold",           "part_1",
        "main.coldStart",    "main.part",      "main.(*Cart).Total",
        "heap.Pool.default", "caml_alloc_2",   "camlFlag_2",
        "__shop_MOD_",       "__Shop_MOD_add", "_QUEUE_push",
        "_QPush_Item",       "_D3x",           "_Dump",
        "operator_count",    "hash::h0123",    "get__anon_",
        "ns::$_dollar",      "größe",          "D main",
    };

    for (size_t i = 0; i < LENGTH(names); i++)
        assert_plain(names[i], NULL, names[i]);
    assert_plain("main.cold", "/src/main.go", "main.cold");
    assert_plain("main.open", "main.go", "main.open");
    assert_plain("main.operator", "main.go", "main.operator");
    assert_plain("main.func1", "main.go", "main.func1");
    assert_plain("main.run.func1x", "main.go", "main.run.func1x");
    assert_plain("main.run.func2.1", "main.go", "main.run.{closure}");
    assert_plain("main.init.0.func1", "main.go", "main.init.{closure}");
    assert_plain("main.walk-range1", "main.go", "main.walk.{range}");
    assert_plain("a.org/go-shop/cart.(*List[go.shape.[]a.org/x.T]).Each.func3", "list.go",
                 "a.org/go-shop/cart.(*List).Each.{closure}");
    assert_plain("_cgo_0123456789ab_Cfunc_decode", NULL, "_cgo_Cfunc_decode");
    assert_plain("_cgoexp_0123456789ab_decode", "_cgo_gotypes.go", "_cgoexp_decode");
    assert_plain("config.default", "config.zig", "config.default");
}

/* Each parameter is a function type that takes the one before twice. */
TEST(a_d_name_that_doubles_with_each_part_is_left_mangled)
{
    char symbol[512] = "_D1a1fFPFiiiZv";

    for (int i = 0; i < 60; i++)
        stpcpy(strchr(symbol, '\0'), i ? "PFQkQmZv" : "PFQjQlZv");
    stpcpy(strchr(symbol, '\0'), "Zv");
    assert_plain(symbol, NULL, symbol);
}

TEST(any_text_gives_a_name)
{
    static const char *const pieces[] = {"<",   ">",  "(",        ")",      "{",    "}",     "[",
                                         "::",  ".",  "operator", "<impl ", " as ", " for ", "$_1",
                                         "(*",  "!(", "caml",     "A__",    "_Q",   "__",    "M",
                                         "_D1", "Q",  "@",        " ",      "cold", "1"};
    unsigned seed = 1;

    for (int round = 0; round < 20000; round++) {
        char name[256] = "", plain[MAX_PLAIN_NAME], *end = name;
        struct arena arena = {0};
        for (int count = rand_r(&seed) % 12; count; count--)
            end = stpcpy(end, pieces[(size_t)rand_r(&seed) % LENGTH(pieces)]);
        memset(plain, 'x', sizeof plain);
        plain_name_in(readable_name(name, &arena), NULL, plain);
        assert_non_null(memchr(plain, '\0', sizeof plain));
        arena_deinit(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_build_of_a_function_has_one_name),
        cmocka_unit_test(look_alikes_are_left_alone),
        cmocka_unit_test(a_d_name_that_doubles_with_each_part_is_left_mangled),
        cmocka_unit_test(any_text_gives_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
