// Crashes with classes and the standard library's containers in scope.
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#define KEEP(object) ({ __asm__ volatile("" : : "r"(&(object)) : "memory"); })

namespace shop
{
struct Root {
    int id = 9;
};

struct Named : virtual Root {
    std::string name = "bolt";
};

struct Item : Named {
    static int count;
    int price = 25;
};

enum class Size : unsigned char { Small = 1, Large = 200 };

// It has a standard container's name and members, but is none.
template <typename T> struct vector {
    T *__begin_, *__end_;
};
} // namespace shop

int *volatile nowhere;

__attribute__((noinline)) int hold(const std::string &title, const int &number, shop::Item *item)
{
    std::string small = "short", large(300, 'x'), zeros("a\0b", 3), empty;
    std::wstring wide = L"żółw";
    std::u16string pairs = u"\U0001F422";
    std::string_view view = std::string_view(title).substr(2, 3);
    std::vector<int> numbers = {1, 2, 3}, many(100, 7), none;
    std::vector<bool> bits = {true, false, true};
    std::vector<std::string> words = {"one", "two"};
    std::array<short, 2> fixed = {4, 5};
    std::unique_ptr<shop::Root> unique(new shop::Root), released;
    std::shared_ptr<int> shared = std::make_shared<int>(6);
    std::optional<int> some = 8, nothing;
    std::optional<std::string> some_text = "maybe";
    shop::Size size = shop::Size::Large;
    shop::vector<int> own = {numbers.data(), numbers.data() + 1};
    alignas(std::string) char junk[sizeof(std::string)];
    for (char &byte : junk)
        byte = 0x41;
    std::string &unmade = *reinterpret_cast<std::string *>(junk);

    KEEP(small), KEEP(large), KEEP(zeros), KEEP(empty), KEEP(wide), KEEP(pairs), KEEP(view);
    KEEP(numbers), KEEP(many), KEEP(none), KEEP(bits), KEEP(words), KEEP(fixed), KEEP(unique);
    KEEP(released), KEEP(shared), KEEP(some), KEEP(nothing), KEEP(some_text), KEEP(size), KEEP(own);
    KEEP(unmade);
    return *nowhere + number + item->price;
}

int main()
{
    shop::Item item;

    return hold("a long title, too long to fit in place", 12, &item);
}
