// Crashes, as its argument chooses, in a function whose name has some thousands of characters.
#include <cassert>
#include <cstdlib>

namespace warehouse
{
template <class Left, class Right> struct PairOfShelves {
};
template <class T> using Twice = PairOfShelves<T, T>;
using Layout = Twice<Twice<Twice<Twice<Twice<Twice<Twice<int>>>>>>>;

template <class T> struct OutOfStock {
};

template <class T> struct Index {
    int *count = nullptr;

    int look_up(T, int bug)
    {
        assert(bug != 1);
        if (bug == 2)
            throw OutOfStock<T>();
        return *count;
    }
};
} // namespace warehouse

int main(int, char **argv)
{
    return warehouse::Index<warehouse::Layout>().look_up({}, std::atoi(argv[1]));
}
