// throw NAME: dies of the C++ exception named.
#include <exception>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace shop
{
struct Tagged {
    virtual ~Tagged() = default;
    long tag = 7;
};
struct OutOfStock : Tagged, std::runtime_error {
    using std::runtime_error::runtime_error;
};
struct Shape {
    Shape()
    {
        start();
    }
    __attribute__((noinline)) void start()
    {
        Shape *volatile self = this;
        self->draw();
    }
    virtual void draw() = 0;
};
struct Square : Shape {
    void draw() override
    {
    }
};

__attribute__((noinline)) void fail(const char *text)
{
    throw std::invalid_argument(text);
}
__attribute__((noinline)) void promise_not_to() noexcept
{
    fail("broke a promise");
}
} // namespace shop

int main(int, char **argv)
{
    std::string name = argv[1];

    try {
        throw std::range_error("caught long ago");
    } catch (const std::exception &) {
    }
    if (name == "standard")
        return std::vector<int>(2).at(5);
    if (name == "derived")
        throw shop::OutOfStock("no more teapots");
    if (name == "number")
        throw 42;
    if (name == "literal")
        throw "just a string";
    if (name == "noexcept")
        shop::promise_not_to();
    if (name == "thread")
        std::thread([] { shop::fail("in a thread"); }).join();
    if (name == "rethrown")
        std::async(std::launch::async, [] { shop::fail("from a future"); }).get();
    if (name == "nested") {
        try {
            throw std::range_error("being handled");
        } catch (const std::exception &) {
            shop::fail("from a handler");
        }
    }
    if (name == "pure")
        shop::Square();
    std::terminate();
}
