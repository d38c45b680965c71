#include "shop.h"

volatile int takings;
static const struct item tea = {101, 350};
static const struct item *volatile cart[3] = {&tea, &tea};

INLINE void charge(int count)
{
    takings += cart_total(cart, count); /* in charge */
}

NOINLINE static void checkout(int count)
{
    charge(count); /* in checkout */
    takings += item_price(&tea);
}

int main(int argc, char **argv)
{
    checkout(argc + 2); /* in main */
    return !argv;
}
