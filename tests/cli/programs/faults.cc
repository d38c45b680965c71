/* Bad pointers inside C++'s classes and its library's. See faults.h. */
#include "faults.h"

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace garden
{
struct Plant {
    virtual ~Plant() = default;
    APART virtual long height() const
    {
        return roots + 1;
    }
    long roots = 0;
    std::string name;
};
struct Named {
    long id = 0;
};
struct Plot {
    Plant *tallest = nullptr;
};
struct Bed : Named, Plot {
    std::unique_ptr<Plant> sapling;
    std::shared_ptr<Plant> hedge;
    std::vector<Plant *> row;
    std::vector<Plot> plots;
    std::array<Plant *, 4> corners{};

    APART long inherited() const
    {
        return tallest->roots + 1;
    }
    APART long by_unique() const
    {
        return sapling->roots + 1;
    }
    APART long by_shared() const
    {
        return hedge->height() + 1;
    }
    APART long in_row(size_t place) const
    {
        return row[place]->roots + 1;
    }
    APART long in_plot(size_t place) const
    {
        return plots[place].tallest->roots + 1;
    }
    APART Plant *find(long key) const
    {
        return OPAQUE(key) ? corners[1] : tallest;
    }
};
APART long name_size(const Plant &plant)
{
    return (long)plant.name.size() + 1;
}
APART long label(const Bed &bed)
{
    return name_size(*bed.tallest) + 1;
}
APART long all_roots(const Bed &bed)
{
    long sum = 0;
    for (const Plant *each : bed.row)
        sum += each->roots;
    return sum;
}
APART long found_roots(const Bed &bed)
{
    return bed.find(2)->roots + 1;
}
} // namespace garden

static garden::Bed *planted()
{
    auto *bed = new garden::Bed;
    bed->row = {new garden::Plant, nullptr};
    bed->plots.resize(3);
    return OPAQUE(bed);
}

// inherited: read | tallest
BUG(inherited)
{
    result = planted()->inherited();
}
// unique: read | sapling
BUG(unique)
{
    result = planted()->by_unique();
}
// shared: read | hedge
BUG(shared)
{
    result = planted()->by_shared();
}
// in_a_vector: read | row[place]
BUG(in_a_vector)
{
    result = planted()->in_row(OPAQUE(1ul));
}
// member_in_a_vector: read | plots[place].tallest
BUG(member_in_a_vector)
{
    result = planted()->in_plot(OPAQUE(2ul));
}
// reference: read | plant <- bed.tallest
BUG(reference)
{
    result = label(*planted());
}
// range_for: read | each
BUG(range_for)
{
    result = all_roots(*planted());
}
// method_result: read | find()
BUG(method_result)
{
    result = found_roots(*planted());
}
