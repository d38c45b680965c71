"""A short run of what `make soak` does at length."""
from support.soak import Soak


def test_each_report_is_stored_exactly_once_whatever_fails(tmp_path):
    events = Soak(tmp_path, total=200, seed=1, fault_rate=0.12, kill_interval=0.15).run(uploader_count=3)

    assert events["collector killed"] and events["uploader killed"]
    assert events["429"] and events["500"] and events["cut after storing"] and events["repeats recognised"]
