/* The example program of the guides. It has two bugs: `shop buy pear` and `shop refund 0` crash. */
/* NOLINTBEGIN(clang-analyzer-core.NullDereference) */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct item {
    const char *name;
    int cents;
};

static const struct item stock[] = {{"apple", 30}, {"melon", 250}};

static const struct item *find_item(const char *name)
{
    for (size_t i = 0; i < sizeof stock / sizeof *stock; i++)
        if (strcmp(stock[i].name, name) == 0)
            return &stock[i];
    return NULL;
}

static int price_of(const struct item *item)
{
    return item->cents;
}

static void buy(const char *name)
{
    printf("That is %d cents.\n", price_of(find_item(name)));
}

static void refund(long cents)
{
    assert(cents > 0);
    printf("Here are %ld cents.\n", cents);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "buy") == 0)
        buy(argv[2]);
    else if (argc == 3 && strcmp(argv[1], "refund") == 0)
        refund(strtol(argv[2], NULL, 10));
    else
        return 2;
    return 0;
}
/* NOLINTEND(clang-analyzer-core.NullDereference) */
