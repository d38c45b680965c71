"""The collector orders reports by when they crashed."""
import time

import pytest
from support.collector import Collector
from support.samples import group_hash, sample, unnamed

HOUR = 3600


def kept(collector, query=""):
    return [int(report["id"], 16) for report in collector.group(1, query)["reports"]]


def test_late_old_reports_neither_evict_nor_hide_today_s(tmp_path):
    now = int(time.time())
    today = sample(1, time=now - HOUR)
    today["crash"]["message"] = "the latest words"
    with Collector(tmp_path / "data", "--keep-per-group=3") as collector:
        collector.add(today, *(sample(number, time=now - hours * HOUR) for number, hours in [(2, 500), (3, 2), (4, 9)]))
        collector.add(sample(5, time=now - 900 * HOUR))

        assert (kept(collector), kept(collector, "limit=1&offset=1")) == ([1, 3, 4], [3])
        assert collector.counts() == [(1, 5)]
        assert "the latest words" in collector.get(f"/groups/{group_hash(1)}").text


def test_a_host_whose_clock_is_ahead_does_not_stay_newest(tmp_path):
    future = int(time.time()) + 10 ** 8
    with Collector(tmp_path / "data", "--keep-per-group=2") as collector:
        collector.add(sample(1, time=future), sample(2), sample(3))
        collector.post(sample(4, time=future), {"Inquest-Age": 500 * HOUR})

        assert kept(collector) == [3, 2]


@pytest.mark.parametrize("moved, first, last", [(1, 5000, 9000), (2, 1000, 9000), (3, 1000, 5000)])
def test_a_crash_that_moves_to_another_group_takes_its_time_along(tmp_path, moved, first, last):
    with Collector(tmp_path / "data") as collector:
        collector.add(*(unnamed(sample(number, time=4000 * number - 3000), 7) for number in (1, 2, 3)))
        collector.post(sample(moved))
        group = collector.group(7)

    assert (group["first_seen"], group["last_seen"]) == (first, last)
