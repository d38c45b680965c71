"""Which frames get lines of source, and which lines."""
import re

import pytest
from support import live
from support.program import inquest

SOURCE = """#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int *volatile nothing, neighbour_above;
int innermost(int *item)
{
    int unrelated = 1;

    return *item + unrelated; // fault
}
int neighbour_below;
int second(int *item)
{
    return innermost(item) + 1; // second
}
int third(int *item)
{
    return second(item) + 1; // third
}
int fourth(int *item)
{
    return third(item) + 1; // fourth
}
int *find(void)
{
    return nothing;
}
int origin(void)
{
    int *found = find(); // found
    return fourth(found) + 1; // origin
}
int deep3(void)
{
    volatile char room[16384];
    return room[0] = 0;
}
int deep2(void)
{
    return deep3();
}
int deep1(void)
{
    return deep2();
}
int recurse(int depth)
{
    deep1();
    return depth < 0 ? 0 : recurse(depth + 1) + 1; // recurse
}
pthread_mutex_t locks[2];
volatile int worker_id;
int is_waiting(int thread)
{
    char path[64], state = 0;
    sprintf(path, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(path, "r");
    fscanf(file, "%*d %*s %c", &state);
    fclose(file);
    return state == 'S' && *(volatile int *)&locks[1] == 2;
}
void *take_both(void *unused)
{
    worker_id = gettid();
    pthread_mutex_lock(&locks[1]);
    pthread_mutex_lock(&locks[0]); // worker
    return unused;
}
void *end_the_deadlock(void *unused)
{
    while (!is_waiting(getpid()) || !is_waiting(worker_id))
        sched_yield();
    abort();
}
int main(int argc, char **argv)
{
    pthread_t worker;
    if (*argv[1] == 'r')
        return recurse(0);
    pthread_mutex_lock(&locks[0]);
    pthread_create(&worker, NULL, take_both, NULL);
    while (*(volatile int *)&locks[0] != 2)
        sched_yield();
    if (*argv[1] == 'f')
        return origin();
    pthread_create(&worker, NULL, end_the_deadlock, NULL);
    pthread_mutex_lock(&locks[1]); // main
    return 0;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = tmp_path_factory.mktemp("excerpts") / "main.c"
    source.write_text(SOURCE)
    return live.build(source, source.with_name("program"), "-g", "-w", "-pthread", "-D_GNU_SOURCE")


def shown(program, way):
    return inquest(live.crash(program, way), cwd=program.parent).stdout.decode()


def marked(text):
    return re.findall(r"^ +> +\d+ \|.* // (\w+)$", text, re.MULTILINE)


def test_the_innermost_callers_and_the_origin_of_the_value_and_no_other_thread(program):
    text = shown(program, "fault")
    assert marked(text) == ["fault", "second", "third", "origin"] and "// found" in text
    assert "| int innermost(int *item)" in text and "neighbour" not in text
    assert text.count("the file as it is now") == 1


@pytest.mark.usefixtures("small_stacks")
def test_the_call_that_recurs(program):
    text = shown(program, "recurse")
    assert marked(text) == ["recurse"] and "| int recurse(int depth)" in text


def test_both_sides_of_a_deadlock(program):
    assert sorted(marked(shown(program, "deadlock"))) == ["main", "worker"]
