"""Where values go once they are asked for, and where they never do."""
import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import live
from support.collector import Collector
from support.mock_server import MockServer
from support.packing import compress
from support.program import PROGRAMS, analyze, check_report, inquest, names, warning_codes
from support.sample_core import write
from support.samples import sample, save

SECRET = "hunter2"
OUTPUTS = ["--json", "-o", "summary", "--html", "page", "--junit", "junit", "--markdown", "markdown", "--out", "out"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return live.build(PROGRAMS / "ledger.c", tmp_path_factory.mktemp("ledger") / "ledger", "-g", "-pthread", "-static")


@pytest.fixture(scope="module")
def core(program):
    return live.crash(program, core=program.with_name("core"))


def variables(report):
    return [[frame.get("variables") for frame in thread["frames"]] for thread in report["threads"]]


def threads_with_values(report):
    return sum(map(any, variables(report)))


def saved():
    [path] = Path("out").iterdir()
    return check_report(json.loads(path.read_text()))


def is_private(path):
    return not Path(path).stat().st_mode & 0o077


@pytest.mark.parametrize("options", [[], ["--values"]])
@pytest.mark.parametrize("command", ["batch", "run"])
def test_all_outputs_but_the_summary_show_them(program, core, command, options):
    operands, status = ([core], 0) if command == "batch" else (["--", program], 139)
    done = inquest(command, *options, *OUTPUTS, *operands, status=status, umask=0o022)
    log = done.stderr if command == "run" else inquest(command, *options, core).stdout

    assert SECRET not in Path("summary").read_text() and not is_private("summary")
    assert (SECRET.encode() in log) == bool(options) == threads_with_values(saved())
    assert b"\x1b" not in log and log.decode()
    for name in "page", "junit", "markdown":
        text = Path(name).read_text()
        assert (SECRET in text) == is_private(name) == bool(options) and "\x1b" not in text
    assert "<script>" not in Path("page").read_text() and ElementTree.parse("junit")
    assert all(line.startswith("    ") for line in Path("markdown").read_text().splitlines() if "]]>" in line)


def test_saved_reports_are_made_again_when_the_option_changes(core):
    hashes = set()
    for options, threads in ([], 0), (["--values"], 1), (["--values=all"], 3), ([], 0):
        inquest("batch", "--out", "out", core, *options)
        assert threads_with_values(saved()) == threads
        hashes.add(saved()["signature"]["hash"])
    assert len(hashes) == 1


def test_a_stored_report_keeps_them_and_shows_them_to_others_only_on_request(core):
    report = analyze(core, "--values=all")
    [stored] = save(Path(), report)
    inquest("analyze", "--json", stored, "-o", "again", umask=0o022)
    inquest("batch", stored, *OUTPUTS)

    assert json.loads(Path("again").read_text()) == report and is_private("again")
    assert variables(saved()) == variables(report)
    assert not any(SECRET in Path(name).read_text() for name in ["summary", "page", "junit", "markdown"])
    assert SECRET.encode() in inquest("batch", "--values", stored).stdout


def test_a_tail_call_that_is_found_later_has_none_of_its_caller_s():
    source = write("tail.c", b"""
        __attribute__((noinline)) int last(int *to) { return *to; }
        __attribute__((noinline)) int middle(int *from) { return last(from + 1); }
        int main(int count, char **words) { return middle((int *)(long)count) + **words; }""")
    report = analyze(live.crash(live.build(source, "tail", "-g", "-O2", "-static")), "--values")
    whole = [frame.get("variables") for frame in report["threads"][0]["frames"]]
    assert report["threads"][0]["frames"].pop(1)["tail_call"] and whole[2]

    again = analyze(*save(Path(), report))
    assert names(again["threads"][0])[:3] == ["last", "middle", "main"]
    assert variables(again)[0][:3] == [whole[0], None, whole[2]]


def test_threads_are_merged_only_if_all_that_is_shown_is_the_same(core):
    assert inquest("analyze", "--values=all", core).stdout.count(b" clerk ") == 2


def test_a_live_process(program):
    with subprocess.Popen([program, "wait"], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            reports = [analyze("--pid", process.pid, *options) for options in ([], ["--values"], ["--values=all"])]
        finally:
            process.kill()
    assert list(map(threads_with_values, reports)) == [0, 1, 3] and SECRET in json.dumps(reports[1])


@pytest.mark.parametrize("options", [[], ["--with-values"]])
@pytest.mark.parametrize("command", ["analyze", "batch"])
def test_they_are_uploaded_only_on_a_second_request(core, command, options):
    with MockServer() as server:
        inquest(command, "--values", core, "--upload", server.url, *options)
    assert threads_with_values(check_report(server.requests[0].json)) == len(options)


def test_the_collector_shows_them_as_text(core, tmp_path):
    with Collector(tmp_path / "collector") as collector:
        report = analyze(core, "--values", "--upload", collector.url, "--with-values")
        page = collector.get(f"/reports/{report['id']}").text
    assert SECRET in page and "&#60;script&#62;" in page and "<script>" not in page and "\x1b" not in page


@pytest.mark.parametrize("settings, dumpable, stored, sent", [
    ({"with_values": "yes"}, 1, 0, 0),
    ({"values": "yes"}, 1, 1, 0),
    ({"values": "all", "with_values": "yes"}, 1, 3, 3),
    ({"values": "yes", "with_values": "yes"}, 2, 1, 0),
])
def test_the_hook(host, program, core, settings, dumpable, stored, sent):
    host.configure(cores_mib=64, **settings)
    inquest("handle", os.getpid(), os.geteuid(), os.geteuid(), 11, 1_700_000_000, dumpable, *host.options,
            input=core.read_bytes())
    [report], [spooled], [slim] = host.stored(), host.spooled(), host.state.glob("cores/*")

    assert (threads_with_values(report), threads_with_values(spooled)) == (stored, sent)
    assert (b"note 15" in slim.read_bytes()) == bool(stored)
    assert not stored or variables(analyze(slim, "--values"))[0] == variables(report)[0]


def sent_to_sentry(report, *options):
    with MockServer() as server:
        inquest("upload", "--to", server.url.replace("//", "//key@") + "/1", *options, *save(Path(), report))
    assert len(server.requests[0].body) <= 1_000_000
    return json.loads(server.requests[0].body.split(b"\n")[2])


def test_sentry_s_vars(core):
    report = analyze(core, "--values")
    shown = sent_to_sentry(report, "--with-values")["exception"]["values"][0]["stacktrace"]["frames"][-1]["vars"]

    assert SECRET in shown.pop("account")
    assert shown == {"pc": "9", "total": "0x0", "amount": "2", "amount (2)": "1"}
    assert SECRET not in json.dumps(sent_to_sentry(report))


def test_too_many_values_cost_the_later_ones_and_not_the_report():
    report = sample()
    many = [{"name": f"v{number}", "type": "char *", "text": os.urandom(150).hex()} for number in range(150)]
    frames = [frame | {"variables": many} for frame in report["threads"][0]["frames"][:3]]
    report["threads"] = [report["threads"][0] | {"tid": 1 + number, "frames": frames} for number in range(40)]
    with MockServer() as server:
        inquest("upload", "--to", server.url, "--with-values", *save(Path(), report))
    sent, event = server.requests[0].json, sent_to_sentry(report, "--with-values")
    shown = event["exception"]["values"][0]["stacktrace"]["frames"][-1]["vars"]

    assert 1 < threads_with_values(sent) < len(sent["threads"]) == 40 and "values-limit" in warning_codes(sent)
    assert len(event["threads"]["values"]) == 40
    assert len(json.dumps(shown, separators=(",", ":"))) <= 2048 and "v0" in shown and shown["[variables left out]"]


def test_streams_and_slim_cores_give_the_same_beyond_what_a_stream_keeps(program):
    core = live.crash(program, "spread")
    packed = compress("zstd", core.read_bytes())
    expected = variables(analyze(core, "--values=all"))
    inquest("slim", "--values=all", "-", "-o", "slim", input=packed)

    assert core.stat().st_size > 96 << 20 and all(f"note {number}" in json.dumps(expected) for number in range(16))
    assert variables(analyze(write("packed", packed), "--values=all")) == expected
    assert variables(analyze("-", "--values=all", input=packed)) == expected
    assert variables(analyze("slim", "--values=all")) == expected


@pytest.mark.parametrize("command", ["analyze", "batch", "run", "lookup"])
def test_a_crash_in_libdw_costs_the_values_alone(program, core, command):
    """libdw is made to crash at a structure's member, which naming never meets."""
    source = write("damaged.c", b"""
        #include <dlfcn.h>
        int dwarf_tag(void *die) {
            int tag = ((int (*)(void *))dlsym(RTLD_NEXT, "dwarf_tag"))(die);
            return tag == 0x0d /* a member */ ? *(volatile int *)0 : tag;
        }""")
    library = live.build(source, "damaged.so", "-shared", "-fPIC", "-D_GNU_SOURCE")
    environment = dict(os.environ, LD_PRELOAD=str(library),
                       ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
    if command == "lookup":
        answers = json.loads(inquest("lookup", "--json", core, "ready", env=environment).stdout)
        assert answers["results"][0]["symbol"] == "ready" and warning_codes(answers) == ["values-unreadable"]
        return
    if command == "analyze":
        report = analyze(core, "--values", env=environment)
    else:
        inquest(command, "--values", "--out", "out", core if command == "batch" else program, env=environment,
                status=0 if command == "batch" else 139)
        report = saved()
    assert warning_codes(report) == ["values-unreadable"] and not threads_with_values(report)
    assert report["threads"][0]["frames"][0]["line"] and report["signature"] == analyze(core)["signature"]
