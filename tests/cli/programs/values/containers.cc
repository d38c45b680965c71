// Crashes with classes and the standard library's containers in scope.
#include <array>
#include <atomic>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <variant>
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

struct CountingDeleter {
    int *count;
    void operator()(int *) const
    {
        ++*count;
    }
};

struct alignas(64) Aligned {
    int id;
};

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

    std::map<int, std::string> ordered = {{2, "b"}, {3, "c"}, {1, "a"}}, no_pairs;
    std::multiset<int> sorted;
    std::unordered_map<std::string, int> hashed = {{"key", 4}};
    std::list<Aligned> linked = {{1}, {2}};
    std::list<int> looped = {1, 2, 3};
    std::forward_list<int> forward = {5, 6};
    std::deque<int> blocks;
    for (int i = 0; i < 2000; i++)
        sorted.insert(i * 7 % 2000), blocks.push_back(i);
    blocks.erase(blocks.begin(), blocks.begin() + 1020);
    std::queue<int> waiting(std::deque<int>{7});
    std::tuple<int, std::string, bool> triple = {1, "two", true};
    std::variant<int, float, std::vector<int>> either = 1.5f;
    std::atomic<int> counter{5};
    std::atomic<bool> flag{true};
    int shop::Root::*first_member = &shop::Root::id, shop::Root::*no_member = nullptr;
    std::unique_ptr<int, CountingDeleter> counted(&numbers[2], {&numbers[0]});
    std::optional<std::optional<int>> nested(std::in_place);
    std::span<short, 2> fixed_span(fixed);
    // A node's two links come just before its element.
    void **links = reinterpret_cast<void **>(&looped.front()) - 2;
    links[0] = links[1] = links;

    KEEP(ordered), KEEP(no_pairs), KEEP(sorted), KEEP(hashed), KEEP(linked), KEEP(looped);
    KEEP(forward), KEEP(blocks), KEEP(waiting), KEEP(triple), KEEP(either), KEEP(counter);
    KEEP(flag), KEEP(first_member), KEEP(no_member), KEEP(counted), KEEP(nested), KEEP(fixed_span);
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
