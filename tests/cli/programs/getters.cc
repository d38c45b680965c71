// Exceptions that need no C++ runtime, so that clang can build them for any architecture. It is
// never run: a test makes a core in which one of them has been thrown.
namespace __cxxabiv1
{
struct __class_type_info {
    virtual void key();
};
struct __si_class_type_info : __class_type_info {
    void key() override;
};
struct __vmi_class_type_info : __class_type_info {
    void key() override;
};
void __class_type_info::key()
{
}
void __si_class_type_info::key()
{
}
void __vmi_class_type_info::key()
{
}
} // namespace __cxxabiv1

namespace std
{
struct exception {
    virtual void destroy();
    virtual void destroy_and_free();
    virtual const char *what() const;
};
void exception::destroy()
{
}
void exception::destroy_and_free()
{
}
const char *exception::what() const
{
    return "std::exception";
}
} // namespace std

struct Tagged {
    virtual void tag()
    {
    }
};
struct Holder {
    const char *other = "not this member", *text = "a member";
    __attribute__((noinline)) const char *get() const
    {
        return text;
    }
};
// As libc++'s std::string, holding "short".
struct String {
    unsigned char flag_and_length = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 5 : 10;
    char inside[2 * sizeof(void *) - 1] = "short";
    const char *outside = "not this text";
    const char *c_str() const
    {
        return flag_and_length & (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0x80 : 1) ? outside
                                                                                     : inside;
    }
};

struct Member : std::exception {
    Holder holder;
    const char *what() const override
    {
        return holder.text;
    }
} member;
struct Helper : Tagged, std::exception {
    Holder holder;
    const char *what() const override
    {
        return holder.get();
    }
} helper;
struct Constant : Tagged, std::exception {
    const char *what() const override
    {
        return "a constant";
    }
} constant;
struct Small : std::exception {
    String text;
    const char *what() const override
    {
        return text.c_str();
    }
} small;
struct Choice : std::exception {
    int code = 3;
    const char *what() const override
    {
        return code > 2 ? "one text" : "another";
    }
} choice;
struct Writer : std::exception {
    mutable char text[8] = "stale";
    const char *what() const override
    {
        return text[0] = 'S', text;
    }
} writer;

extern "C" void _start()
{
}
extern "C" void fail() __asm__("__cxa_throw");
void fail()
{
    __builtin_trap();
}
