"""JavaScript's frames. TEST_NODE names another Node.js than the system's."""
import functools
import json
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from support import live
from support.editing import Elf
from support.program import PROGRAMS, analyze, check_report, inquest, lookup, names, passes_over, warning_codes

NODE = os.environ.get("TEST_NODE") or shutil.which("node")
APP = PROGRAMS / "node/app.js"
LINES = {line.rpartition("// ")[2]: number for number, line in enumerate(APP.read_text().splitlines(), 1)}
FLAGS = ["--allow-natives-syntax", "--abort-on-uncaught-exception"]
pytestmark = pytest.mark.usefixtures("a_node_that_is_read")


@functools.cache
def version():
    return int(live.run(NODE, "-p", "parseInt(process.versions.node)"))


@pytest.fixture(scope="module")
def a_node_that_is_read():
    if not NODE or version() < 20:
        live.lacking("Node.js 20 or later")


def crash(*arguments, flags=(), core="core"):
    return live.crash(NODE, *FLAGS, *flags, APP, *arguments, core=core)


def at(*functions):
    return [(function, LINES[function]) for function in functions]


def own_frames(thread):
    return [(frame["function"], frame.get("line")) for frame in thread["frames"]
            if "runtime" in frame and "internal" not in frame]


def marked(thread, mark):
    return [frame["function"] for frame in thread["frames"] if "runtime" in frame and mark in frame]


def holder_of(thread, function):
    return next(frame for frame in thread["frames"][names(thread).index(function):] if "runtime" not in frame)


@pytest.fixture(scope="module")
def core(tmp_path_factory, a_node_that_is_read):
    return crash("optimised", core=tmp_path_factory.mktemp("node") / "core")


def test_interpreted_frames_and_nodes_own():
    report = analyze(crash("interpreted"))
    crashed = report["threads"][0]

    assert own_frames(crashed)[:4] == at("stop", "leaf", "middle", "outer")
    assert own_frames(crashed)[-1] == ("<anonymous>", LINES["main"])
    assert crashed["frames"][names(crashed).index("leaf")]["file"] == str(APP)
    assert "Module._compile" in marked(crashed, "internal") and names(crashed)[-1] == "_start"
    assert report["signature"]["title"] == "abort in stop"


def test_baseline_frames_have_their_lines():
    crashed = analyze(crash("baseline"))["threads"][0]
    assert own_frames(crashed)[:4] == at("stop", "leaf", "middle", "outer")
    assert "module" not in holder_of(crashed, "middle")


def test_inlined_calls_and_one_signature_for_every_tier(core):
    report = analyze(core)
    crashed = report["threads"][0]
    assert own_frames(crashed)[:4] == at("stop", "leaf", "middle", "outer")
    assert marked(crashed, "inlined") == ["leaf", "middle"] and not marked(crashed, "inferred")
    assert report["signature"]["hash"] == analyze(crash("optimised", flags=["--no-opt"]))["signature"]["hash"]


@pytest.mark.parametrize("way", ["discarded", "discardedMaglev"])
def test_code_that_was_discarded_during_the_call(way):
    crashed = analyze(crash(way))["threads"][0]
    assert own_frames(crashed)[:5] == at("stop", "discardAndStop", "leaf", "middle", "outer")
    assert not marked(crashed, "inferred")


def test_a_workers_frames():
    stacks = [own_frames(thread)[:4] for thread in analyze(crash("worker"))["threads"][1:]]
    assert [stack for stack in stacks if stack] == [at("waitForEver", "leaf", "middle", "outer")]


def test_names_of_all_kinds():
    assert own_frames(analyze(crash("names"))["threads"][0])[1:6] == [
        ("<anonymous>", 3), ("get 名前", LINES["名前"]), ("<anonymous>", LINES["größe"]), *at("größe"),
        ("holder.assigned", LINES["assigned"])]


def test_a_module_with_many_variables_and_every_line_ending():
    module = Path("a module.mjs").resolve()
    variables = [f"v{i}" for i in range(300)]
    module.write_bytes(("function crowded() {\r\n" + "".join(f"let {name} = {{}};" for name in variables) +
                        f"\r globalThis.keep = () => [{','.join(variables)}];\u2028\n process.abort();\n}}\n"
                        "crowded();").encode())
    crashed = analyze(live.crash(NODE, "--always-sparkplug", module))["threads"][0]
    assert own_frames(crashed) == [("crowded", 5), ("<anonymous>", 7)]
    assert crashed["frames"][names(crashed).index("crowded")]["file"] == str(module)


def test_a_deep_recursion_keeps_both_ends():
    frames = own_frames(analyze(crash("recurse"))["threads"][0])
    assert frames[:3] == at("stop", "recurse", "recurse") and frames[-1] == ("<anonymous>", LINES["main"])


def test_heap_exhaustion():
    report = analyze(crash("leak", flags=["--max-old-space-size=16"]))
    assert report["crash"]["message"].endswith("heap limit Allocation failed - JavaScript heap out of memory")
    assert report["signature"]["title"] == "out-of-memory in leak"
    assert own_frames(report["threads"][0])[:1] == at("leak")


@pytest.mark.parametrize("way, message", [
    ("refuse", "RangeError: no room for refuse in größe"),
    ("readNull", "TypeError: Cannot read properties of null (reading 'size')"),
    ("throwText", "just text")])
def test_an_uncaught_exception(way, message):
    report = analyze(crash(way))
    assert (report["crash"]["cause"], report["crash"]["message"]) == ("uncaught-exception", message)
    assert "error_origin" not in report["crash"]
    assert own_frames(report["threads"][0])[:1] == at(way) and report["signature"]["frames"][0] == way


def test_anonymous_callbacks_are_told_apart_wherever_their_lines_move():
    routes = ["const routes = {};", "routes[0] = request => {", "return request.cart.size;", "};",
              "routes[1] = request => {", "return request.user.name;", "};",
              "setImmediate(Object.values(routes)[process.argv[2]], {});"]

    def signature(route, text):
        Path("server.js").write_text(text)
        core = live.crash(NODE, *FLAGS, Path("server.js").resolve(), str(route))
        inquest("slim", core, "-o", f"slim{len(text)}{route}")
        assert analyze(f"slim{len(text)}{route}")["signature"] == analyze(core)["signature"]
        return analyze(core)["signature"]

    cart, user = signature(0, "\n".join(routes)), signature(1, "\n".join(routes))
    assert cart["frames"] == user["frames"] and cart["hash"] != user["hash"]
    assert signature(0, "\r\n    ".join(["[].map(() => 0);", *routes])) == cart


@pytest.mark.parametrize("flags", [[], ["--gc-interval=3000"]])
def test_an_unhandled_rejection_is_placed_where_its_error_was_made(flags):
    report = analyze(crash("reject", flags=flags))
    assert [report["crash"][key] for key in ("cause", "message", "detail")] == [
        "uncaught-exception", "RangeError: no room for reject in größe", "RangeError from refuse in app.js"]
    assert report["signature"]["title"] == f"uncaught-exception at app.js:{LINES['refuse']}"


def test_an_error_at_the_top_of_a_module_that_quotes_another_stack():
    Path("a.mjs").write_text("function start() {\n throw new TypeError('no:\\n    at f (/b.js:1:2)');\n}\nstart();")
    report = analyze(live.crash(NODE, *FLAGS, Path("a.mjs").resolve()))
    assert report["crash"]["message"].startswith("TypeError: no:")
    assert report["signature"]["title"] in ("uncaught-exception at a.mjs:2", "uncaught-exception in start")


def test_an_error_that_is_thrown_again_is_placed_where_it_was_created():
    Path("again.js").write_text("function parse(row) {\n return row.cells.length;\n}\n"
                                "function check() {\n\n throw new RangeError('no');\n}\n"
                                "setImmediate(() => {\n try { [parse, check][process.argv[2]]({}); } catch (error) {\n"
                                "  throw error;\n }\n});")
    for way, (function, line, text) in enumerate([("parse", 2, "row.cells.length"), ("check", 6, "new RangeError")]):
        core = live.crash(NODE, *FLAGS, Path("again.js").resolve(), str(way))
        assert analyze(core)["crash"]["error_origin"] == {
            "function": function, "file": str(Path("again.js").resolve()), "line": line}
        shown = inquest(core).stdout.decode()
        assert f"created in {function} at again.js:{line}" in shown and text in shown


def test_a_fault_in_an_addon():
    addon = live.build(APP.parent / "addon.c", "addon.node", "-g", "-shared", "-fPIC")
    signature = analyze(crash("callAddon", addon))["signature"]
    assert signature["title"] == "null-dereference in store_count" and signature["frames"][1] == "callAddon"


def test_the_text_has_the_source_and_hides_v8(core):
    text = inquest(core, "--search", APP.parents[1]).stdout.decode()
    assert "process.abort(); // stop" in text and "JSEntry" not in text
    assert "uv_cond_wait" not in text and "uv_cond_wait" in inquest(core, "--all-frames").stdout.decode()


def test_packed_and_slim_cores_give_the_same_and_one_pass_is_enough(core):
    inquest("slim", core, "-o", "slim")
    live.run("zstd", "-q", "--fast=1000", core, "-o", "packed")
    report, passes = passes_over(Path("packed"))
    assert report["threads"] == analyze("slim")["threads"] == analyze(core)["threads"]
    assert passes < 1.5


@pytest.mark.parametrize("lines", [100, 600_000])
def test_a_slim_core_of_a_script_that_looks_like_the_environment(lines):
    Path("bundle.js").write_text("var ABC=1,x=2;\n" * lines + "(function checkOut() { process.abort(); })();\n")
    core = live.crash(NODE, Path("bundle.js").resolve(), environment={"CODE": "x=2;\nvar ABC"})
    inquest("slim", core, "-o", "slim")

    assert own_frames(analyze("slim")["threads"][0])[0] == ("checkOut", lines + 1)


def test_errors_in_nodes_own_scripts_are_signed_by_those():
    stream, child = (analyze(live.crash(NODE, *FLAGS, "-e", script))["signature"]
                     for script in ("fs.createReadStream('/absent')", "child_process.spawn('/absent')"))

    assert stream["title"] == child["title"] == "uncaught-exception in emit" and stream["hash"] != child["hash"]


def test_the_hook_spools_a_compressed_core_though_it_can_create_no_file(core, host):
    live.run("zstd", "-q", "--fast=1000", core, "-o", "packed")
    packed = host.crash(Path("packed"))
    host.log()
    report, passes = passes_over(packed, *host.watching, "--once")
    package_lists = sum(path.stat().st_size for path in Path("/var/lib/dpkg").glob("info/*.list"))
    assert passes < 3 + package_lists / packed.stat().st_size, "not a pass for each jump back"
    assert own_frames(report["threads"][0])[:4] == at("stop", "leaf", "middle", "outer")


def test_a_running_loop_is_caught_at_any_instruction():
    """Each function has one call, so the stack is always a part of the longest."""
    longest = at("leaf", "middle", "outer", "spin")
    with subprocess.Popen([NODE, APP, "spin"], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            reports = [check_report(json.loads(inquest("--json", "--pid", process.pid).stdout)) for _ in range(4)]
        finally:
            process.kill()
    for report in reports:
        *frames, last = own_frames(report["threads"][0])
        assert last == ("<anonymous>", LINES["main"]) and frames[0][0] in dict(longest)
        assert frames[1:] == longest[len(longest) + 1 - len(frames):]


def test_another_version_gets_a_warning_and_no_frames(core):
    major = lookup(core, "_ZN2v88internal7Version6major_E")[0]
    inquest("slim", core, "-o", "slim")
    with Elf("slim") as edited:
        edited.write(int(major["address"], 16), b"\x63")
    report = analyze("slim")
    assert "runtime-unread" in warning_codes(report) and report["signature"]["only_runtime_frames"]
    assert not any("runtime" in frame for frame in report["threads"][0]["frames"])


@pytest.mark.parametrize("seed", range(3))
def test_damaged_memory_costs_frames_and_not_the_report(core, seed):
    inquest("slim", core, "-o", "slim")
    chance, data = random.Random(seed), bytearray(Path("slim").read_bytes())
    pointers = [at for at in range(len(data) // 4 // 8 * 8, len(data) - 8, 8)
                if struct.unpack_from("<Q", data, at)[0] & 0xffff << 48 | 7 == 1]
    count = len(pointers) // 10
    for place, source in zip(chance.sample(pointers, count), chance.sample(pointers, count)):
        data[place:place + 8] = data[source:source + 8]
    Path("slim").write_bytes(data)
    assert analyze("slim")["crash"]["signal"] == "SIGABRT"
