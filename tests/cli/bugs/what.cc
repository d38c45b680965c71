// what NAME: dies of an exception, or a failed check, whose text takes some finding.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#define NOINLINE __attribute__((noinline))

namespace shop
{
volatile int one = 1;
struct Tagged {
    virtual ~Tagged() = default;
    long tag = 7;
};
struct Member : std::exception {
    std::string other = "not this member", text;
    explicit Member(const char *text) : text(text)
    {
    }
    const char *what() const noexcept override
    {
        return text.c_str();
    }
};
struct Constant : Tagged, std::runtime_error {
    Constant() : std::runtime_error("not the base's text")
    {
    }
    const char *what() const noexcept override
    {
        return "the till is empty";
    }
};
struct Array : std::exception {
    char text[32];
    Array()
    {
        snprintf(text, sizeof text, "aisle %d is closed", one);
    }
    const char *what() const noexcept override
    {
        return text;
    }
};
struct Virtual : Tagged, virtual std::exception {
    const char *text = "the door is stuck";
    const char *what() const noexcept override
    {
        return text;
    }
};
struct Choice : std::runtime_error {
    int which = one;
    const char *first = "one text", *second = "another";
    Choice() : std::runtime_error("not the base's text")
    {
    }
    const char *what() const noexcept override
    {
        return which ? first : second;
    }
};
struct Built : std::runtime_error {
    mutable char text[16] = "stale";
    Built() : std::runtime_error("not the base's text")
    {
    }
    const char *what() const noexcept override
    {
        return text[0] = (char)rand(), text;
    }
};
struct Silent : std::exception {
};

NOINLINE void load(int depth)
{
    if (!depth)
        throw Member("no such file");
    try {
        load(depth - 1);
    } catch (...) {
        std::throw_with_nested(std::runtime_error("cannot load level " + std::to_string(depth)));
    }
}
NOINLINE int pick(const std::vector<int> &prices, bool last)
{
    return last ? prices.back() : prices[one];
}
NOINLINE void promise_not_to() noexcept
{
    std::string held(40, (char)one);
    load(0);
}
NOINLINE void give_up()
{
    abort();
}
} // namespace shop

int main(int, char **argv)
{
    using namespace shop;
    auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };

    if (is("short"))
        throw Member("sold out");
    if (is("long"))
        throw Member("the table of customers is locked");
    if (is("constant"))
        throw Constant();
    if (is("array"))
        throw Array();
    if (is("virtual"))
        throw Virtual();
    if (is("choice"))
        throw Choice();
    if (is("built"))
        throw Built();
    if (is("silent"))
        throw Silent();
    if (is("string"))
        throw std::string("just a string");
    if (is("path"))
        return std::filesystem::file_size("/no/such/db");
    if (is("system"))
        throw std::system_error(EDOM, std::generic_category(), "weighing");
    if (is("noexcept"))
        promise_not_to();
    if (is("nested"))
        load(2);
    if (is("allocation"))
        puts((char *)operator new(SIZE_MAX - 4096 * one));
    if (is("index") || is("back"))
        return pick({}, is("back"));
    try {
        load(0);
    } catch (const std::exception &) {
        if (is("again"))
            throw;
        if (is("pointer"))
            std::rethrow_exception(std::current_exception());
        if (is("terminate"))
            std::terminate();
        if (is("in_catch"))
            give_up();
    }
    give_up();
}
