/* Crashes with variables of every kind of C type in scope. With
 * -DBARE it needs no C library, so that clang can build it for any architecture. */
#include <stdbool.h>
#include <stddef.h>

#define APART __attribute__((noinline))
#define KEEP(object) ({ __asm__ volatile("" : : "r"(&(object)) : "memory"); })

enum state { OFF, ON };
enum colour { RED, GREEN = -2, BLUE = 70000 };

struct flags {
    unsigned ready : 1;
    int delta : 5;
    unsigned long long wide : 40;
    enum state state : 2;
};

struct line {
    int quantity;
    const char *title;
    union {
        unsigned whole;
        float real;
    };
    struct {
        short x, y;
    } corner;
    struct line *next;
};

struct pair {
    long first, second;
};

volatile int *volatile nowhere;
volatile long seed = 7;
volatile double real_seed = 1.5;

static inline __attribute__((always_inline)) long inlined(long doubled)
{
    long shadow = doubled + 1;
    *nowhere = (int)shadow;
    return shadow + doubled + seed;
}

APART long innermost(struct pair pair, double wide, float narrow)
{
    long result = inlined(pair.first * 2);
    real_seed = wide * real_seed + narrow;
    return result + pair.first * seed + pair.second * seed;
}

/* Its argument is dead by the time of the call, so only its caller's call site has it. */
APART long forgetful(long given)
{
    seed = given;
    return innermost((struct pair){seed, seed + 1}, real_seed, (float)real_seed / 4) + 1;
}

APART long everything(const struct line *line, struct line *null, struct line *wild, int count)
{
    static int calls = 41;
    struct flags flags = {1, -3, 0x123456789aULL, ON};
    enum colour colour = GREEN, unnamed = (enum colour)5;
    bool yes = true;
    signed char letter = -65;
    unsigned long long most = ~0ULL;
    long long least = -0x7fffffffffffffffLL - 1;
    float tenth = 0.1F;
    double huge = 1e300;
    long double third = 0.375L, fine = 0.1L;
    double _Complex both = __builtin_complex(1.5, -2.0);
    char name[8] = "a\"b\n";
    const char *bad_text = (const char *)16;
    unsigned char bytes[3] = {0, 200, 3};
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, many[40], variable[count];
    long (*callback)(long) = forgetful;
    int shadowed = 1;
#ifdef __SIZEOF_INT128__
    __int128 vast = -((__int128)1 << 100);
    KEEP(vast);
#endif

    for (int i = 0; i < 40; i++)
        many[i] = i * i;
    for (int i = 0; i < count; i++)
        variable[i] = 10 + i;
    calls++;
    KEEP(calls), KEEP(flags), KEEP(colour), KEEP(unnamed), KEEP(yes), KEEP(letter), KEEP(most);
    KEEP(least), KEEP(tenth), KEEP(huge), KEEP(third), KEEP(fine), KEEP(both), KEEP(name);
    KEEP(bad_text), KEEP(bytes), KEEP(grid), KEEP(many), KEEP(*variable);
    KEEP(callback), KEEP(shadowed), KEEP(line), KEEP(null), KEEP(wild);
    {
        int shadowed = 2;
        KEEP(shadowed);
        long result = forgetful(20);
        KEEP(shadowed);
        return result + count + variable[0];
    }
}

APART long start(void)
{
    static struct line line = {3, "widget", {0x3fc00000}, {-1, 2}, &line};
    double preserved = real_seed * 3;
    long result = everything(&line, NULL, (struct line *)(size_t)(seed + 1), (int)seed - 4);

    real_seed = preserved;
    return result + 1;
}

#ifdef BARE
void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}

void _start(void)
{
    seed = start();
}
#else
int main(void)
{
    return (int)start() + 1;
}
#endif
