#define NOINLINE __attribute__((noinline))
#define INLINE inline __attribute__((always_inline))

int *volatile nowhere;
volatile int depth;

namespace shop
{
namespace
{
struct Drawer {
    INLINE void jam(int value)
    {
        *nowhere = value; // in jam
    }
};

NOINLINE void open_drawer(int value)
{
    Drawer().jam(value); // in open_drawer
    depth = value;
}
} // namespace

template <typename T> struct Till {
    template <typename F> NOINLINE static T with(F action)
    {
        action(depth); // in with
        return depth;
    }

    NOINLINE T operator+(T amount) const
    {
        return with([](int value) NOINLINE { // in plus
                   open_drawer(value);       // in lambda
                   depth = value;
               }) +
               amount;
    }
};

int opened = 7;

NOINLINE long pay(long amount)
{
    return Till<long>() + amount + depth; // in pay
}

NOINLINE long pay(const char *voucher)
{
    return pay(long(*voucher)) + depth; // in pay_voucher
}
} // namespace shop

int main(int, char **argv)
{
    return int(shop::pay(*argv)) + depth; // in main
}
