"""The life of a bug in the collector: its state and note, merging, and who may change them."""
import base64
import itertools
import threading
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import pytest
from support import certificates
from support.collector import Collector, eventually
from support.program import inquest
from support.samples import HOSTILE, group_hash, released_as, report_id, sample, unnamed

TOKENS = {name: f"{name}-0123456789abcdef" for name in ("submit", "read", "admin")}


@pytest.fixture(name="collector")
def running_collector(tmp_path):
    with Collector(tmp_path / "data") as collector:
        yield collector


def states(collector):
    return {int(group["signature"]["hash"], 16): group["state"] for group in collector.groups()}


def bearer(name):
    return {"Authorization": f"Bearer {TOKENS[name]}"}


def test_only_a_version_that_had_not_shown_a_fixed_bug_brings_it_back(collector):
    collector.add(released_as("1.0", 1), released_as("1.1", 2), released_as("1.0", 3, 2), released_as("1.2", 4, 3))
    assert collector.change(1, state="fixed", note=HOSTILE).json["note"] == HOSTILE
    collector.change(2, state="ignored")

    collector.add(released_as("1.0", 5), released_as("1.1", 6), released_as("1.2", 7, 2))
    assert states(collector) == {1: "fixed", 2: "ignored", 3: "open"}
    collector.add(released_as("1.2", 8), released_as("1.3", 9))
    group = collector.group(1)
    assert (group["state"], group["regressed_in"], group["regressed_by"]) == ("regressed", "1.2", report_id(8))

    assert "note" not in collector.change(1, state="fixed", note=None).json
    collector.add(released_as("1.3", 10))
    assert collector.counts("state=fixed,open") == [(1, 7), (3, 1)]
    assert collector.get("/api/v1/groups?state=open").json["states"] == \
        {"open": 1, "fixed": 1, "ignored": 1, "regressed": 0}


OLDER = [("1.4.2", "1.5.0"), ("1.9", "1.10"), ("v1.4.2", "1.5"), ("1.5", "v1.5.0"), ("99", "100"),
         ("2027.01.9", "2027.01.10"), ("2027.09.1", "2027.10.1"), ("shop@1.4.2", "shop@1.5.0"),
         ("2.0-rc1", "2.0"), ("2.0.0-rc.9", "2.0.0-rc.10"), ("2.0-beta2", "2.0-rc1"), ("2.0~git5", "2.0"),
         ("1.5.0", "1.5.0-1"), ("1.5.0-9", "1.5.0-10"), ("1.5.0-9.el9", "1.5.0-10.el9"), ("9.0-1", "1:2.0-1"),
         ("2.36-9", "2.36-9+deb12u4"), ("2.36-9+deb12u4", "2.36-9+deb12u10"), ("1.1.1k", "1.1.1w"),
         ("1.5.0-3-gfe12ab9", "1.5.0-12-g0a12ab9"), ("1.4.2+fe12ab9", "1.5.0+0a12ab9")]
SAME = [("1.5", "v1.5.0")]
UNORDERED = [("1c22bb33", "9f00aa11"), ("1234567", "7654321"), ("1c22bb", "9f00aa"), ("abc1234", "abc1299"),
             ("1c22bb3-dirty", "9f00aa1-dirty"), ("12" * 20, "34" * 20), ("1c22bb33", "1.5.0"), ("1.4.2", "9f00aa11"),
             ("1.5.0-1c22bb3", "1.5.0-9f00aa1"), ("1.5.0+g1c22bb3", "1.5.0+g9f00aa1"), ("main-1234567", "main-7654321"),
             ("1.5.0-1c22bb", "1.5.0-9f00aa"), ("cart@1.4.2", "shop@1.5.0"), ("1.5.0-blue", "1.5.0-green"),
             ("bookworm", "trixie")]


def test_a_release_with_a_lower_number_does_not_bring_a_bug_back(collector):
    expected = {pair: "regressed" for one in OLDER + UNORDERED for pair in (one, one[::-1])} | \
        {pair: "fixed" for pair in OLDER + SAME + [pair[::-1] for pair in SAME]}
    found = {}
    for group, (later, seen) in enumerate(expected, 1):
        collector.add(released_as(seen, 2 * group, group))
        collector.change(group, state="fixed")
        collector.add(released_as(later, 2 * group + 1, group))
        found[later, seen] = collector.group(group)["state"]

    assert found == expected


def test_a_number_is_compared_with_the_highest_that_the_same_program_had_shown(collector):
    other = released_as("1.4.3", 9)
    other["process"]["executable"] = "/opt/billing"
    collector.add(released_as("1.0", 1), released_as("1.5.0", 2), released_as("9f00aa11", 3))
    collector.change(1, state="fixed")

    collector.add(released_as("1.4.2", 4), released_as("1.3", 5, 2), unnamed(released_as("1.2", 6), 7))
    collector.change(2, merged_into=group_hash(1))
    collector.post(released_as("1.2", 6))
    assert states(collector) == {1: "fixed"}
    collector.add(other)
    assert collector.group(1)["regressed_by"] == report_id(9)


def test_an_old_release_that_gains_names_before_a_later_one_does_not_bring_a_bug_back(collector):
    early, straggler = released_as("1.5.0", 2), released_as("1.4.2", 3)
    collector.add(released_as("1.0", 1), unnamed(early, 7))
    collector.change(1, state="fixed")
    collector.add(unnamed(straggler, 7))

    for report in straggler, early:
        collector.post(report)
        assert collector.group(1)["state"] == "fixed"


def test_a_crash_without_a_version_brings_a_bug_back_unless_it_is_older_than_the_fix(collector):
    collector.add(sample(1, modules=[]))
    collector.change(1, state="fixed")

    collector.add(sample(2, modules=[], time=1000))
    assert states(collector) == {1: "fixed"}
    collector.add(sample(3, modules=[]))
    assert states(collector) == {1: "regressed"}


def test_a_wrong_change_changes_nothing(collector):
    collector.add(sample())
    before = collector.groups()

    for members in ({}, {"state": "regressed"}, {"state": None}, {"state": "fixed", "colour": 1}, {"note": 1},
                    {"note": "x" * 4097}, {"merged_into": "x"}, {"merged_into": group_hash(1)}):
        assert collector.change(1, **members).status == 400
    for body in "", "[]", "{":
        assert collector.request("PATCH", f"/api/v1/groups/{group_hash(1)}", body).status == 400
    assert collector.change(1, state="fixed", merged_into=group_hash(9)).status == 404
    assert collector.change(9, state="fixed").status == 404
    assert collector.groups() == before


def test_merged_groups_are_one_bug_until_they_are_parted(collector):
    collector.add(*(released_as("1.0", number, number, f"h{number}", time=number) for number in (1, 2, 3)))
    collector.change(2, state="ignored", note="mine")
    collector.change(3, merged_into=group_hash(2))
    collector.change(2, merged_into=f"{collector.url}/groups/{group_hash(1)}")
    collector.add(released_as("1.0", 4, 3, "h1", time=4))
    [group] = collector.groups("host=h2")

    assert [group[key] for key in ("count", "stored", "host_count", "first_seen", "last_seen")] == [4, 4, 3, 1, 4]
    assert [report["id"] for report in collector.group(1)["reports"]] == [report_id(n) for n in (4, 3, 2, 1)]
    assert [(each["hash"], each["count"]) for each in collector.group(1)["merged"]] == \
        [(group_hash(3), 2), (group_hash(2), 1)]
    assert collector.get(f"/groups/{group_hash(3)}?host=a+b").headers["Location"] == \
        f"/groups/{group_hash(1)}?host=a%20b"
    assert collector.metrics()["inquest_groups"] == 1

    collector.change(3, state="fixed")
    collector.add(released_as("1.1", 5, 3))
    assert collector.change(2, merged_into=None).json["note"] == "mine"
    assert states(collector) == {1: "regressed", 2: "ignored"} and collector.counts() == [(1, 4), (2, 1)]


def test_merging_a_new_version_s_group_into_a_fixed_bug_brings_that_back(collector):
    collector.add(released_as("1.0", 1), released_as("0.9", 2, 2))
    collector.change(1, state="fixed")
    collector.add(released_as("0.9", 3, 2), released_as("1.1", 4, 3))

    assert [collector.change(group, merged_into=group_hash(1)).json["state"] for group in (2, 3)] == \
        ["fixed", "regressed"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_state_and_a_merge_follow_crashes_that_gain_names(collector, order):
    reports = [released_as("1.0", 1), released_as("1.0", 2), released_as("0.9", 3, 2)]
    collector.add(unnamed(reports[0], 7), unnamed(reports[2], 8))
    collector.change(8, merged_into=group_hash(7))
    collector.change(7, state="fixed", note="see 12")
    collector.add(unnamed(reports[1], 7))

    for index in order:
        assert collector.post(reports[index]).json["status"] == "replaced"
        assert [(group["count"], group["state"], group["note"]) for group in collector.groups()] == \
            [(3, "fixed", "see 12")]
    assert (collector.group(1)["merged_count"], collector.change(7, note="by its old hash").status) == (1, 200)


def test_a_crash_that_gains_names_brings_a_bug_back_only_if_its_version_is_new(collector):
    early, old, new = released_as("0.9", 2), released_as("0.9", 3), released_as("1.1", 4)
    collector.add(released_as("1.0", 1), unnamed(early, 7))
    collector.change(7, note="theirs")
    collector.change(1, state="fixed", note="ours")
    collector.add(unnamed(old, 7), unnamed(new, 8))

    for report in old, early:
        collector.post(report)
        assert (collector.group(1)["state"], collector.group(1)["note"]) == ("fixed", "ours\n\ntheirs")
    collector.post(new)
    assert states(collector) == {1: "regressed"}


def test_ignoring_crashes_without_a_stack_hides_no_known_bug(collector):
    vague = unnamed(sample(2), 7)
    vague["signature"]["frames"] = []
    collector.add(sample(1), vague)
    collector.change(7, state="ignored")

    collector.post(sample(2))
    assert states(collector) == {1: "open"}


def test_expired_crashes_follow_those_that_gain_names(tmp_path):
    with Collector(tmp_path / "data", "--keep-per-group=1") as collector:
        collector.add(*(unnamed(sample(number, time=number), 7) for number in (1, 2, 3)))
        collector.post(sample(3))
        eventually(lambda: collector.counts() == [(1, 3)])


def test_a_state_survives_a_change_of_rules(tmp_path):
    with Collector(tmp_path / "data") as collector:
        collector.add(released_as("1.0", 1))
        collector.change(1, state="fixed", note="kept")
    Path("rules").write_text("skip function item_price\n")

    with Collector(tmp_path / "data", "--rules=rules") as collector:
        eventually(lambda: 1 not in states(collector))
        for release, number, state in ("1.0", 2, "fixed"), ("1.1", 3, "regressed"):
            collector.add(released_as(release, number))
            assert [(group["count"], group["state"], group["note"]) for group in collector.groups()] == \
                [(number, state, "kept")]


def test_kills_during_merges_lose_nothing_and_count_nothing_twice(collector):
    def merge_and_part(changes):
        with suppress(OSError, HTTPException):
            for into in itertools.cycle([group_hash(1), None]):
                changes.append(collector.change(2, merged_into=into).status)

    collector.add(*(sample(number, 1 + number % 2) for number in range(7)))
    for least in range(1, 6):
        changes: list[int] = []
        thread = threading.Thread(target=merge_and_part, args=[changes])
        thread.start()
        eventually(lambda: len(changes) >= least)
        collector.kill()
        thread.join()
        assert set(changes) == {200} and collector.start().counts() in ([(1, 7)], [(1, 4), (2, 3)])
    collector.change(2, merged_into=group_hash(1))
    collector.kill()
    assert collector.start().counts() == [(1, 7)]


def test_only_the_collector_s_own_pages_can_post_its_forms(collector):
    def post(headers, path=f"/groups/{group_hash(1)}", body="state=fixed&note=a+b%0D%0A%C3%A9"):
        return collector.request("POST", path, body, headers)

    collector.add(sample(1, host="a"), sample(2, host="b"), sample(3))
    own = {"Origin": collector.url}
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://other.example"}, {"Origin": "http://127.0.0.1:1"},
                    {"Sec-Fetch-Site": "same-site"}, own | {"Sec-Fetch-Site": "cross-site"}):
        assert post(headers).status == post(headers, "/reports", "action=delete&host=a").status == 403
    assert collector.change(1, {"Origin": "http://other.example"}, state="fixed").status == 403
    assert post(own, "/reports", "host=a").status == 400
    assert (collector.counts(), states(collector)) == ([(1, 3)], {1: "open"})

    assert post(own).headers["Location"] == f"/groups/{group_hash(1)}"
    assert post(own, "/reports", "action=delete&host=a").status == 303
    assert post({"Sec-Fetch-Site": "same-origin"}, f"/reports/{report_id(2)}", "action=delete").status == 303
    assert [(group["count"], group["state"], group["note"]) for group in collector.groups()] == [(1, "fixed", "a b\né")]


def test_changes_need_the_admin_token(tmp_path, monkeypatch):
    monkeypatch.setenv("INQUEST_SUBMIT_TOKEN", TOKENS["submit"])
    monkeypatch.setenv("INQUEST_READ_TOKEN", TOKENS["read"])
    with Collector(tmp_path / "data") as collector:
        collector.post(sample(), bearer("submit"))
        assert "--admin-token-file" in collector.change(1, bearer("read"), state="fixed").json["error"]

    monkeypatch.setenv("INQUEST_ADMIN_TOKEN", TOKENS["read"])
    assert b"must differ" in inquest("collect", "--data", "data", "--listen=0", status=1).stderr
    Path("admin").write_text(TOKENS["admin"])
    password = {"Authorization": "Basic " + base64.b64encode(f"me:{TOKENS['admin']}".encode()).decode()}
    with Collector(tmp_path / "data", "--admin-token-file=admin") as collector:
        assert collector.get("/", password).status == 200
        assert [collector.change(1, bearer(name), state="fixed").status for name in TOKENS] == [401, 401, 200]
        assert [collector.request("DELETE", f"/api/v1/reports/{report_id(1)}", headers=bearer(name)).status
                for name in TOKENS] == [401, 401, 200]


def test_secrets_come_from_systemd_s_credentials(tmp_path, monkeypatch):
    folder = tmp_path / "credentials"
    folder.mkdir()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(folder))
    for name in "submit-token", "read-token", "admin-token", "tls-cert", "tls-key", "webhook-url":
        (folder / name).write_text("-")
    with Collector(tmp_path / "data") as collector:
        collector.add(sample())

    authority = certificates.issue(tmp_path, "authority")
    for name, path in zip(("tls-cert", "tls-key"), certificates.issue(tmp_path, "server", authority)):
        (folder / name).write_text(Path(path).read_text())
    for name, token in TOKENS.items():
        (folder / f"{name}-token").write_text(token + "\n")
    with Collector(tmp_path / "data", ca_file=authority[0]) as collector:
        assert [collector.change(1, bearer(name), state="fixed").status for name in TOKENS] == [401, 401, 200]


def test_a_parted_group_takes_along_its_regression_and_its_versions(tmp_path):
    with Collector(tmp_path / "data") as collector:
        collector.add(released_as("1.0", 1, 1), released_as("1.1", 2, 2))
        collector.change(2, merged_into=group_hash(1))
        collector.change(1, state="fixed")
        collector.add(released_as("1.2", 3, 2))
        assert collector.group(1)["state"] == "regressed"

        collector.change(2, merged_into=None)
        collector.add(released_as("1.0", 4, 1))
        assert collector.group(1)["state"] == "fixed"
        collector.add(released_as("1.1", 5, 1))
        assert (collector.group(1)["state"], collector.group(1)["regressed_in"]) == ("regressed", "1.1")
