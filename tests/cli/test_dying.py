"""Whose code a frame is, and which frames are only the way of dying."""
import json
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from support import live
from support.bugs import needs_kernel_cores
from support.program import PROGRAMS, analyze, check_examples, inquest

pytestmark = [needs_kernel_cores, pytest.mark.usefixtures("small_stacks")]

DYING = PROGRAMS / "dying.c"
PLAIN = ["load_index", "sync_log", "open_device", "close_device", "mount_disk", "lock_page", "unlock_page",
         "commit_row", "always_aborts", "event_loop", "serve", "handle_event", "faulty_fatal", "check_size",
         "rarely_fails", "run_child", "run_job", "main"]
NEED_DWARF = ["grow_table", "read_header", "read_body", "check_name"]


def groups_by_bug(folder):
    summary = json.loads(inquest("batch", "--json", folder).stdout)
    check_examples(summary)
    titles = defaultdict(list)
    for group in summary["groups"]:
        bugs = {Path(core).name.split(".")[0] for core in group["cores"]}
        assert len(bugs) == 1, f"{bugs} are merged"
        titles[bugs.pop()].append(group["signature"]["title"].split(" in ")[-1])
    return titles


def crash_each(program, bugs):
    Path("cores").mkdir(exist_ok=True)
    for bug in bugs:
        live.crash(program, bug, core=f"cores/{bug}.{program.name}")


def build_text(name, text, *flags, compiler="gcc"):
    Path(name).write_text(text)
    return live.build(name, Path(name).stem, *flags, compiler=compiler)


def test_each_bug_has_one_group_named_after_its_function():
    for compiler, level in [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O0"), ("clang", "-O2")]:
        crash_each(live.build(DYING, compiler + level, level, "-g", compiler=compiler), PLAIN + NEED_DWARF)
    assert groups_by_bug("cores") == {bug: [bug] for bug in PLAIN + NEED_DWARF}


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-static"]], ids=" ".join)
def test_the_code_tells_without_dwarf(flags):
    bugs = [*PLAIN, "test_body"]  # its runner leaves by a tail call through a pointer, so builds differ
    crash_each(live.build(DYING, "dying", *flags), bugs)
    assert groups_by_bug("cores") == {bug: [bug] for bug in bugs}


@pytest.mark.parametrize("flags", [["-s"], ["-s", "-static"]], ids=" ".join)
def test_a_stripped_programs_bugs_stay_apart(flags):
    crash_each(live.build(DYING, "dying", "-O2", *flags), PLAIN)
    assert groups_by_bug("cores").keys() == set(PLAIN)


@pytest.mark.parametrize("compiler, machine", [("arm-linux-gnueabihf-gcc", "arm"), ("i686-linux-gnu-gcc", "i386")])
def test_other_architectures(compiler, machine):
    live.need(compiler)
    program = live.build(DYING, "dying", "-O1", "-g", "-static", compiler=compiler)
    for bug in ["load_index", "read_header", "commit_row", "event_loop"]:
        report = analyze(live.crash_under_qemu(machine, program, bug), "--executable", program)
        assert report["signature"]["title"] == f"abort in {bug}"


def test_the_marks_keep_the_signature_of_a_stored_report():
    report = analyze(live.crash(live.build(DYING, "dying", "-g"), "load_index"))
    marked = [frame.get("function") for frame in report["threads"][0]["frames"] if frame.get("dying")]
    assert marked[-3:] == ["flush_and_abort", "log_and_abort", "panic"]
    Path("old.json").write_text(json.dumps(report | {"signature": {"version": 1, "hash": "0" * 16, "title": ""}}))
    assert analyze("old.json")["signature"].items() >= report["signature"].items()


@pytest.mark.parametrize("flags", [["-g"], []], ids=["dwarf", "symbols"])
def test_a_name_like_a_runtimes_is_the_programs_own(flags):
    program = build_text("game.cc", """
        #include <cstdlib>
        #include <exception>
        #include <string>
        int *volatile nowhere;
        namespace core { struct Engine { int render() { return *nowhere; } }; }
        void kill(int &enemy) { enemy = 0; }
        extern "C" int __list_add() { return *nowhere; }
        extern "C" void sip_call_terminate(int n) { if (n) abort(); }
        void on_terminate() { abort(); }
        void parse(int n) { std::set_terminate(on_terminate); if (n) throw n; }
        int main(int n, char **v) {
            std::string bug = v[1];
            if (bug == "render") core::Engine().render();
            if (bug == "kill") kill(*nowhere);
            if (bug == "add") __list_add();
            if (bug == "call") sip_call_terminate(n);
            parse(n);
        }""", *flags, compiler="g++")
    bugs = ["render", "kill", "add", "call", "throw"]
    assert [analyze(live.crash(program, bug))["signature"]["title"] for bug in bugs] == [
        "null-dereference in core::Engine::render", "null-dereference in kill", "null-dereference in __list_add",
        "abort in sip_call_terminate", "uncaught-exception in parse"]


def need_clangs_openmp():
    if subprocess.run(["clang", "-E", "-"], input=b"#include <omp.h>", capture_output=True, check=False).returncode:
        live.lacking("libomp-dev")


def test_an_openmp_task_is_named_after_its_function_in_a_build_from_another_folder():
    """clang then lists the source file twice."""
    need_clangs_openmp()
    source = Path("sum.cc").resolve()
    source.write_text("""#include <omp.h>
        int *volatile cells;
        void accumulate() {
        #pragma omp parallel num_threads(2)
        #pragma omp single
        #pragma omp task
            cells[1] = 0;
        }
        int main() { accumulate(); }""")
    program = live.build(source, "sum", "-g", "-fopenmp", "-fdebug-compilation-dir=/build", compiler="clang++")
    assert analyze(live.crash(program))["signature"]["frames"] == ["accumulate"]


def test_an_openmp_region_is_one_group_in_any_thread_and_from_either_compiler():
    need_clangs_openmp()
    Path("cores").mkdir()
    for compiler in ["gcc", "clang"]:
        program = build_text("grid.c", """
            #include <omp.h>
            #include <unistd.h>
            int *volatile cells;
            void before(void) {}
            void smooth(int unlucky) {
            #pragma omp parallel num_threads(2)
                if (omp_get_thread_num() == unlucky) cells[1] = 0; else pause();
            }
            int main(int n, char **v) { smooth(*v[1] - '0'); }
            """, "-g", "-fopenmp", compiler=compiler).rename(compiler).resolve()
        for thread in "01":
            live.crash(program, thread, core=f"cores/smooth.{compiler}{thread}")
    assert groups_by_bug("cores") == {"smooth": ["smooth"]}


def test_a_fault_within_a_librarys_event_loop_is_not_blamed_on_main():
    flags = live.package_flags("glib-2.0")
    program = build_text("loop.c", """
        #include <glib.h>
        int main(int n, char **v) {
            g_idle_add(*v[1] == 'h' ? (GSourceFunc)(void *)g_str_hash : (GSourceFunc)(void *)g_list_length, (void *)8);
            g_main_loop_run(g_main_loop_new(NULL, 0));
        }""", "-g", *flags)
    crash_each(program, ["hash", "length"])
    assert groups_by_bug("cores") == {"hash": ["g_str_hash"], "length": ["g_list_length"]}
