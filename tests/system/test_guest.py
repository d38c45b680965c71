"""The package, installed on Debian with a real systemd, systemd-coredump and kernel."""
import functools
import json
import os
import re

import pytest
from support.program import check_report, names, warning_codes

IMAGE = "docker.io/library/shop:2"
ROUNDS = ["watch-down", "watch-up", "handle-down", "handle-up"]


@functools.cache
def stored_reports(out):
    return [check_report(json.loads(path.read_text())) for path in (out / "stored").iterdir()]


def crashes(out, command_line):
    """Each as the host stored it and as the collector has it."""
    return [(report, json.loads((out / "collected" / f"{report['id']}.json").read_text()))
            for report in stored_reports(out) if report["process"].get("command_line") == command_line]


def functions(report):
    return names(report["threads"][0])


def test_installing_starts_the_hook_and_leaves_core_pattern(out):
    assert "systemd-coredump" in (out / "pattern-before").read_text()
    assert (out / "pattern-after").read_text() == (out / "pattern-before").read_text()
    assert (out / "active").read_text().split() == ["active", "active", "inactive"]


def test_coredumpctl_works_as_before(out):
    assert (out / "coredumpctl").read_text().count(" present ") == 8


@pytest.mark.parametrize("when", ROUNDS)
def test_service(out, when):
    [(_, sent)] = crashes(out, f"/opt/service {when}")
    assert sent["signature"]["title"] == "assertion in in_service"
    assert sent["unit"] == f"shop-{when}.service"
    assert sent["host"]["os"]["id"] == "debian" and sent["host"]["kernel"]
    assert "libc6" in [module.get("package", {}).get("name") for module in sent["modules"]]
    assert "command_line" not in sent["process"]


@pytest.mark.parametrize("when", ROUNDS)
def test_users_program(out, when):
    [(_, sent)] = crashes(out, f"/home/user/program {when}")
    assert "in_program" in functions(sent) and sent["process"]["uid"] == 1000
    assert "secret_balance" in sent["crash"]["message"] and sent["threads"][0]["registers"]


@pytest.mark.parametrize("when", ROUNDS)
def test_setuid_program(out, when):
    [(stored, sent)] = crashes(out, f"/opt/setuid {when}")
    assert "secret_balance" in stored["crash"]["message"] and stored["threads"][0]["registers"]
    assert "in_setuid" in functions(sent)
    assert "secret_balance" not in json.dumps(sent) and "registers" not in sent["threads"][0]


@pytest.mark.parametrize("when", ROUNDS)
def test_own_mount_namespace(out, when):
    [(_, sent)] = crashes(out, f"/opt/box/app {when}")
    assert "in_decoy" not in json.dumps(sent)
    if when.startswith("handle"):
        assert "in_boxed" in functions(sent)
    else:
        assert "build-mismatch" in warning_codes(sent)


def assert_whole_stack(report):
    thread = report["threads"][0]
    assert [name for name in functions(report) if name in ["abort", "in_image", "check_out", "main"]] == [
        "abort", "in_image", "check_out", "main"]
    assert thread["end"] == "outermost" and {frame["trust"] for frame in thread["frames"]} <= {"context", "cfi"}


def names_in(report):
    return {key: value for key, value in report["container"].items() if key not in ["id", "host_name"]}


@pytest.mark.parametrize("hook", ["watch", "handle"])
@pytest.mark.parametrize("kind, expected", [
    ("podman", {"runtime": "podman", "name": "api"}),
    ("pod", {"runtime": "podman", "name": "api-{}", "pod": "shop-{}"}),
    ("rootless", {"runtime": "podman", "name": "api-{}"}),
    ("docker", {"runtime": "docker", "name": "api-{}"}),
    ("containerd", {"runtime": "containerd"}),
    pytest.param("kubernetes", {"runtime": "containerd", "name": "api", "pod": "shop-{}-node", "namespace": "prod"},
                 marks=pytest.mark.skipif(not os.environ.get("KUBELET"), reason="KUBELET names no kubelet")),
])
def test_a_stripped_program_in_a_container(out, hook, kind, expected):
    [(_, sent)] = crashes(out, f"/{'volume' if kind == 'pod' else 'app'}/shop {hook}-{kind} now")
    assert_whole_stack(sent)
    assert names_in(sent) == {"image": IMAGE} | {key: name.format(hook) for key, name in expected.items()}


@pytest.mark.parametrize("kind, expected", [
    ("podman", {"runtime": "podman", "name": "api", "image": IMAGE}),
    ("docker", {"runtime": "docker"}),
    ("containerd", {}),
])
def test_a_container_that_was_removed_before_watch_came(out, kind, expected):
    [(_, sent)] = crashes(out, f"/app/shop removed-{kind} now")
    assert_whole_stack(sent)
    assert names_in(sent) == expected


def test_watch_analyses_several_crashes_at_once(out):
    assert len((out / "at-once").read_text().split()) == 3
    for user in [11, 12, 13]:
        [(_, sent)] = crashes(out, f"/app/shop at-once-{user} now")
        assert_whole_stack(sent)


def test_forged_entries_reveal_no_other_users_core(out):
    [(stored, _)] = crashes(out, "forged roots-core")
    assert warning_codes(stored) == ["no-core"]
    assert not crashes(out, "forged as-root")
    genuine_and_forged = crashes(out, "/opt/other-setuid passed-off")
    assert ["secret_balance" in json.dumps(sent) for _, sent in genuine_and_forged] == [False, False]


def test_a_reboot_misses_and_repeats_nothing(out):
    assert re.findall(r"in_\w+", (out / "after-reboot").read_text()) == ["in_late"]
    assert len(crashes(out, "/opt/late before-reboot")) == 1


def test_handle_names_a_deleted_program(out):
    [(_, sent)] = crashes(out, "/opt/vanishing vanish")
    assert "in_vanishing" in functions(sent)


def test_handle_knows_a_process_whose_first_thread_has_exited(out):
    [stored] = [report for report in stored_reports(out) if report["process"].get("name") == "unusual"]
    assert "outlive" in functions(stored) and "privileged" not in stored["process"]


def test_a_storm_is_counted(out):
    groups = json.loads((out / "groups.json").read_text())["groups"]
    assert [group["count"] for group in groups if "in_looping" in group["signature"]["title"]] == [20]
    assert len(crashes(out, "/opt/looping storm")) < 20


def test_the_store_serves_batch_and_analyze(out):
    groups = json.loads((out / "batch.json").read_text())["groups"]
    assert {group["signature"]["title"]: group["count"] for group in groups}["assertion in in_service"] == 4
    assert "in_service" in functions(json.loads((out / "slim.json").read_text()))


def test_only_root_reads_the_store(out):
    assert (out / "readable-by-user").read_text() == ""
    assert [path for path in (out / "readable-by-uploader").read_text().split() if "/spool/" not in path] == [
        "/etc/inquest/inquest.conf"]


def test_units_are_hardened_and_small(out):
    exposures = re.findall(r": (\d+\.\d)", (out / "exposure").read_text())
    assert len(exposures) == 3 and max(map(float, exposures)) < 3
    assert int((out / "idle").read_text().split()[1]) < 8 << 10


def test_the_collector_names_a_stripped_programs_report(out):
    before, after = (json.loads((out / f"{when}-symbols.json").read_text()) for when in ["before", "after"])
    assert "in_image" not in functions(before) and "in_image" in functions(after), (out / "units.log").read_text()


def test_the_collector_takes_tokens_and_a_tls_key_that_only_root_can_read(out):
    assert (out / "with-credentials").read_text().split() == ["401", "200"]
    assert int((out / "collector-user").read_text()) != 0


def test_purging_leaves_nothing(out):
    assert (out / "after-purge").read_text() == ""
