"""--values names an object's class when it is not the declared one."""
from pathlib import Path

from support import live
from support.program import analyze

SOURCE = """
namespace art { struct Shape { virtual int area() { return 0; } int id = 1; }; }
struct BigShape : art::Shape { int area() { return 1; } };
template <class T> struct Box { virtual ~Box() {} T item; };
struct Plain { const char *name = "plain"; };
int draw(art::Shape *same, art::Shape *derived, art::Shape &cast, Box<long> *box, Plain *plain)
{
    return *(volatile int *)0;
}
int main() { return draw(new art::Shape, new BigShape, *(art::Shape *)new Box<int>, new Box<long>, new Plain); }
"""


def test_only_another_class_is_named():
    Path("main.cc").write_text(SOURCE)
    core = live.crash(live.build("main.cc", "program", "-g", compiler="g++"))
    variables = analyze(core, "--values")["threads"][0]["frames"][0]["variables"]
    assert {each["name"]: each.get("symbol") for each in variables} == {
        "same": None, "derived": "vtable for BigShape", "cast": "vtable for Box<int>", "box": None, "plain": None}
