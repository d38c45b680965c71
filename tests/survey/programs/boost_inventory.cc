// An inventory on Boost. The argument chooses the bug.
#include <boost/lexical_cast.hpp>
#include <boost/optional.hpp>
#include <boost/shared_ptr.hpp>
#include <boost/throw_exception.hpp>

struct Supplier {
    int batch;
};

struct Inventory {
    int cheapest() const
    {
        return *lowest_price;
    }
    void restock()
    {
        count += supplier->batch;
    }
    void remove(int wanted)
    {
        if (wanted > count)
            BOOST_THROW_EXCEPTION(std::runtime_error("not enough bolts"));
        count -= wanted;
    }

    boost::optional<int> lowest_price;
    boost::shared_ptr<Supplier> supplier;
    int count = 10;
};

static int parse_count(const std::string &text)
{
    return boost::lexical_cast<int>(text);
}

Inventory inventory;

int main(int, char **argv)
{
    std::string bug = argv[1];
    inventory.remove(parse_count(bug == "bad-cast" ? "many" : bug == "thrown" ? "12" : "2"));
    if (bug == "null-pointer")
        inventory.restock();
    return inventory.cheapest();
}
