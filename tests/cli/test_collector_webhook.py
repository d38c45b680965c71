"""The collector tells a webhook of new and regressed bugs."""
import re

from support import fleet
from support.collector import Collector, eventually
from support.mock_server import CUT, ClosedPort, MockServer
from support.released import write_old_database
from support.samples import group_hash, hostile, released_as, report_id, sample, unnamed


def told(collector, server):
    """Once nothing waits any more."""
    eventually(lambda: not collector.metrics()["inquest_webhook_waiting_events"])
    return [(request.json["event"], int(request.json["group"]["signature"]["hash"], 16)) for request in server.requests]


def test_new_and_regressed_bugs_are_told_once(tmp_path):
    with MockServer(204) as server, Collector(tmp_path / "data", "--webhook", f"{server.url}/hook?key=1",
                                              "--public-url=https://crashes.example/") as collector:
        collector.add(released_as("1.0", 1, host="web-1"), released_as("1.0", 2), sample(3, 2))
        collector.post(sample(3, 2, repeats=5))
        collector.change(1, state="fixed")
        collector.change(2, state="ignored")
        collector.add(released_as("1.0", 4), released_as("1.1", 5, host="web-2"), released_as("1.2", 6),
                      released_as("1.1", 7, 2))

        assert told(collector, server) == [("new", 1), ("new", 2), ("regressed", 1)]
    last, link = server.requests[-1], f"https://crashes.example/groups/{group_hash(1)}"
    assert (last.path, last.headers["Content-Type"]) == ("/hook?key=1", "application/json")
    assert (last.json["url"], last.json["report"]["id"]) == (link, report_id(5))
    assert last.json["text"].startswith("A fixed bug is back in `threads`: `null-dereference in item_price")
    assert last.json["text"].endswith(f"Version: `1.1`\nHost: `web-2`\nLabels: `release=1.1`\n{link}")


def test_events_outlast_outages_and_kills(tmp_path, monkeypatch):
    with ClosedPort() as closed:
        monkeypatch.setenv("INQUEST_WEBHOOK_URL", f"{closed.url}/secret")
        collector = Collector(tmp_path / "data").start()
        collector.add(sample(1, 1), sample(2, 2))
        eventually(lambda: "cannot tell the webhook" in collector.complaints())
        collector.kill()
    with MockServer(CUT, (429, {"Retry-After": "1"}, b""), 200) as server:
        monkeypatch.setenv("INQUEST_WEBHOOK_URL", f"{server.url}/secret")
        with collector:
            assert told(collector, server) == [("new", 1)] * 3 + [("new", 2)]
            assert len({request.json["id"] for request in server.requests}) == 2
            assert "secret" not in collector.complaints()


def test_what_was_stored_before_the_webhook_is_no_news(tmp_path):
    with Collector(write_old_database(tmp_path / "earlier"), "--keep-days=0") as collector:
        collector.add(sample(1001, 1))
    for data, news in (tmp_path / "earlier", [2]), (write_old_database(tmp_path / "released"), [1, 2]):
        with MockServer() as server, Collector(data, "--keep-days=0", "--webhook", server.url) as collector:
            collector.add(sample(1002, 1), sample(1003, 2))
            assert told(collector, server) == [("new", group) for group in news]


def test_a_bug_is_told_by_its_names_and_not_again_for_each_stripped_build(tmp_path):
    with ClosedPort() as closed, Collector(tmp_path / "data", "--webhook", closed.url) as collector:
        for number, stripped_group in (1, 7), (2, 7), (3, 8):
            collector.add(unnamed(sample(number), stripped_group))
            collector.post(sample(number))
        collector.add(sample(4, 2))
        collector.request("DELETE", f"/api/v1/reports/{report_id(4)}")
    with MockServer() as server, Collector(tmp_path / "data", "--webhook", server.url) as collector:
        assert told(collector, server) == [("new", 1)]


def test_text_from_a_core_mentions_nobody_and_links_nowhere(tmp_path):
    report = hostile()
    report["crash"]["summary"] = "a->b ` <!channel> @here <https://a.example|x> [y](https://b.example)\n# z" + "é" * 999
    with MockServer() as server, Collector(tmp_path / "data", "--webhook", server.url) as collector:
        collector.add(report)
        told(collector, server)
    text, _, link = server.requests[0].json["text"].rpartition("\n")

    assert re.sub("`[^`\n]+`", "", text) == "New bug in : \n\nVersion: \nHost: " and "a->b" in text
    assert not re.search("<|@\\w|://|[\x00-\x09\x0b-\x1f\u202e]", text) and link.startswith(collector.url)


def test_the_life_of_a_bug_in_stripped_releases(tmp_path):
    first, second = fleet.Release(tmp_path, 1), fleet.Release(tmp_path, 2)
    with MockServer() as server, Collector(tmp_path / "data", "--webhook", server.url) as collector:
        fleet.send(collector, first.files, second.files)
        for number, (release, state) in enumerate([(first, "open"), (first, "fixed"), (second, "regressed")], 1):
            collector.add(release.report(number))
            eventually(lambda: fleet.titles(collector) == [(fleet.TITLE, number)])
            [group] = collector.groups()
            assert group["state"] == state
            if state == "open":
                collector.change(group["signature"]["hash"], state="fixed")

        assert [event for event, _ in told(collector, server)] == ["new", "regressed"]
        assert all(fleet.TITLE in request.json["text"] for request in server.requests)
