"""Finding bugs in the collector: labels, filters, orders, search, and metrics by program."""
import random
import time
from collections import Counter
from urllib.parse import quote, urlencode

import pytest
from support.program import inquest
from support.samples import ANALYZE_FIXTURE, group_hash, released_as, report_id, sample, save, unnamed

DAY = 86400


def found(collector, **parameters):
    return [group for group, _ in collector.counts(urlencode(parameters, doseq=True))]


def of_program(program, report):
    report["process"] |= {"name": program, "executable": f"/bin/{program}"}
    return report


def test_any_mix_of_filters_agrees_with_the_crashes(collector):
    """Crashes are added, moved and deleted, and groups merged, between the queries."""
    chance, crashes, heads = random.Random(1), {}, {group: group for group in range(1, 7)}
    choices = {"program": ["shop", "shop2"], "host": ["a", "b", "c"], "version": ["1", "1.0"],
               "label": ["env=ci", "env=ci2"]}
    for number in range(1, 61):
        crash = crashes[number] = {key: chance.choice(values) for key, values in choices.items()} | {
            "group": number if number < 7 else chance.randint(1, 6), "time": chance.randint(1, 50)}
        report = of_program(crash["program"], sample(
            number, crash["group"], crash["host"], time=crash["time"],
            labels={"release": crash["version"], "env": crash["label"][4:]}))
        if number % 5 == 0:
            collector.add(unnamed(report, 9))
            assert 9 in found(collector)
        collector.post(report)
        if number % 13 == 0:
            collector.request("DELETE", f"/api/v1/reports/{report_id(number)}")
            del crashes[number]
        if number in (20, 40):
            heads[6] = 1 if number == 20 else 6
            collector.change(6, merged_into=group_hash(1) if number == 20 else None)

        wanted = {key: chance.choice(values) for key, values in choices.items() if chance.random() < 0.4}
        since, until = chance.randint(0, 20), chance.randint(25, 55)
        counts = Counter(heads[each["group"]] for each in crashes.values()
                         if wanted.items() <= each.items() and since <= each["time"] <= until)
        query = urlencode(wanted | {"since": since, "until": until})
        listed = [(int(group["signature"]["hash"], 16), group["matching"]["count"])
                  for group in collector.groups(query)]
        assert dict(listed) == counts and [count for _, count in listed] == sorted(counts.values(), reverse=True)
        assert len(collector.group(1, query)["reports"]) == counts[1]


def test_times_orders_and_wrong_parameters(collector):
    now = int(time.time())
    collector.add(sample(1, 1, time=DAY), sample(2, 1, time=now), sample(3, 2, time=2 * DAY - 1),
                  sample(4, 3, time=now - 3 * DAY))

    assert [found(collector, sort=order) for order in ("first_seen", "last_seen")] == [[3, 2, 1], [1, 3, 2]]
    assert [found(collector, since=since) for since in ("2d", "1w", "2099-01-01")] == [[1], [3, 1], []]
    assert [found(collector, until=until) for until in ("1970-01-01", "1970-01-02", "1970-01-02T01:00:00+01:00")] == \
        [[], [2, 1], [1]]
    assert found(collector, since="1970-01-02T00:01", until="1970-01-02T23:59:59Z", host="") == [2]
    for query in ("colour=red", "state=new", "state=open,", "since=x", "since=7dd", "until=2027-02-30",
                  "host=a&host=b", "&".join(["label=a"] * 33)):
        assert collector.get(f"/api/v1/groups?{query}").status == 400


@pytest.mark.parametrize("old, new, arrivals", [("1.9", "1.10", "new first"), ("2.0-rc1", "v2.0", "new first"),
                                                ("9.0", "1:2.0", "new first"), ("9f00aa11", "1c22bb33", "old first"),
                                                ("1.0-9f00aa1", "1.0-1c22bb3", "old first")])
def test_a_bug_is_new_in_a_version_if_no_older_one_has_shown_it(collector, old, new, arrivals):
    early = 1 if arrivals == "old first" else 9
    collector.add(released_as(old, 1, 1, time=early), released_as(new, 2, 1, time=5), released_as(new, 3, 2, time=5),
                  released_as(new, 4, 3, time=5), released_as(old, 5, 3, time=9))

    assert [found(collector, new_in=version) for version in (new, old, "0")] == [[2], [3, 1], []]


def test_search_finds_what_any_crash_of_a_group_has(collector):
    deep = of_program("billing", sample(2, unit="pay.service", container={"pod": "cart-7f9", "namespace": "Store"}))
    frames = deep["threads"][0]["frames"]
    frames += [frames[0] | {"function": f"ns::step{depth}(std::map<{'Long, ' * 300}int>&)"} for depth in range(40)]
    frames.append(frames[0] | {"function": "Cache<Invoice>::fetch(int)"})
    later = sample(3, id="abcdef" + "12" * 13)
    later["threads"][0]["frames"][-1]["function"] = "named_later"
    collector.add(sample(1), deep, unnamed(later, 1), sample(4, 2))
    assert found(collector, q="named_later") == []
    collector.post(later)
    collector.change(1, note="Ticket 77")

    for search in ("step39", "cache::fetch", "Cache<Invoice>::fetch(int)", "billing", "pay.service", "cart-7", "store",
                   "named_later billing", "ticket", "ABCDEF12", "abcdef12 12121212"):
        assert found(collector, q=search) == [1], search
    assert found(collector, q="billing", program="threads") == found(collector, q="abc-def1") == []
    assert collector.get(f"/?q={quote(' ABCDEF1 ')}").headers["Location"] == f"/reports/{later['id']}"


def test_a_report_that_is_named_elsewhere_shows_its_own_host_alone(collector):
    collector.add(unnamed(sample(host="web-1"), 7))
    collector.post(sample(host="symboliser"))

    assert "symboliser" not in collector.get(f"/reports/{report_id(1)}").text


def test_metrics_count_by_program(collector):
    collector.add(of_program("a", sample(1, repeats=2)), of_program("a", sample(2, 2)), of_program('"\\\n', sample(3)))
    collector.change(2, state="fixed")
    metrics = collector.metrics()

    assert [metrics[f'inquest_program_crashes_total{{program="{name}"}}'] for name in ("a", r'\"\\%0A')] == [4, 1]
    assert [metrics[f'inquest_program_groups{{program="a",state="{state}"}}']
            for state in ("open", "fixed", "ignored")] == [1, 1, 0]


def test_every_uploader_labels_its_reports(collector, host, tmp_path):
    labels = "--label", "env=x", "--label=env=ci, nightly", "--label", "release=2.0"
    inquest("analyze", *ANALYZE_FIXTURE, "--upload", collector.url, *labels)
    inquest("upload", "--to", collector.url, *labels, *save(tmp_path, sample(1, labels={"env": "y", "own": "z"})))
    host.configure(labels="env=production, rack=4")
    host.crash()
    host.watch("--upload", collector.url, "--label", "rack=5")

    assert [len(found(collector, label=label)) for label in ("env=ci, nightly", "env=ci", "env", "own=z")] == \
        [2, 0, 3, 1]
    assert len(found(collector, label=["env=production", "rack=5"])) == 1
    assert collector.group(1)["only_version"] == "2.0"
    assert "own=z" in collector.get(f"/reports/{report_id(1)}").text
    for label in "env", "env=", "=x", "a b=c", "a=b\n", "a=" + "x" * 201:
        inquest("upload", "--to", collector.url, "--label", label, status=2)
