/* A program of two units and a header, with inlined calls in both. Tests find the line of each
 * frame by its "in" comment. */
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

struct item {
    int code, price;
};

extern volatile int takings;

int cart_total(const struct item *volatile *items, int count);

INLINE int item_price(const volatile struct item *item)
{
    return item->price; /* in item_price */
}
