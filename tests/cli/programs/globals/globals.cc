// Globals in namespaces and classes, and a frame with the standard containers.
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shop
{
int limit = 1;
namespace
{
std::vector<int> prices;
}
struct Cart {
    static std::string owner;
    std::optional<int> discount = 5;
    unsigned items : 3;
};
std::string Cart::owner;
} // namespace shop

namespace bank
{
long limit = 2;
thread_local int depth;
} // namespace bank

__attribute__((noinline)) void pay(shop::Cart &cart, const std::vector<std::string> &names,
                                   std::shared_ptr<shop::Cart> &spare)
{
    __asm__ volatile("" : : "r"(&cart), "r"(&names), "r"(&spare), "r"(&shop::prices) : "memory");
    __builtin_trap();
}

int main()
{
    shop::Cart cart{};
    std::vector<std::string> names{"tea", "a name that is too long to be kept in place"};
    auto spare = std::make_shared<shop::Cart>();

    shop::prices = {3, 4};
    shop::Cart::owner = "ada";
    bank::depth = 9;
    pay(cart, names, spare);
}
