#include "shop.h"

INLINE int line_total(const struct item *item, int quantity)
{
    takings += quantity;
    takings += item_price(item); /* in line_total */
    return takings;
}

NOINLINE int cart_total(const struct item *volatile *items, int count)
{
    int total = 0;

    for (int i = 0; i < count; i++)
        total += line_total(items[i], i + 1); /* in cart_total */
    return total;
}
