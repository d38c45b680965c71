// A service with one bug, built as several releases whose code lies at different offsets.
#include <stdlib.h>

#ifndef RELEASE
#define RELEASE 1
#endif

struct item {
    int weight, price;
};

struct line {
    struct item *item;
    int quantity;
};

__attribute__((noinline)) int padding(volatile int *counter)
{
#if RELEASE > 1
    for (int i = 0; i < RELEASE; i++)
        *counter += i * *counter;
#endif
    return *counter;
}

__attribute__((noinline)) int price_of(const struct item *goods)
{
    return goods->price;
}

__attribute__((noinline)) int line_total(const struct line *line)
{
    return price_of(line->item) * line->quantity;
}

int main(int argc, char **argv)
{
    static struct line line;

    (void)argv;
    line.quantity = padding(&argc) + RELEASE;
    if (argc > 100)
        line.item = malloc(sizeof *line.item);
    return line_total(&line) + 1;
}
