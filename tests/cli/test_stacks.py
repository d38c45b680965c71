"""Whole stacks of the recorded cores."""
import pytest
from support import recorded
from support.program import analyze, names, warning_codes


def stacks(report):
    return sorted((thread["crashed"], names(thread)) for thread in report["threads"])


@pytest.mark.parametrize("fixture", recorded.ALL, ids=str)
def test_every_frame_of_every_thread(fixture, tmp_path):
    core, sysroot = fixture.unpack(tmp_path)
    report = analyze(core, "--sysroot", sysroot)

    assert report["process"]["arch"] == fixture.arch
    assert report["crash"]["signal"] == fixture.expected["signal"]
    assert stacks(report) == sorted((stack["crashed"], stack["functions"]) for stack in fixture.expected["stacks"])
    assert {thread["end"] for thread in report["threads"]} == {"outermost"}
    assert warning_codes(report) == ["unverified-file"] * (report["modules"][0].get("matched_by") == "layout")


@pytest.mark.parametrize("fixture", recorded.ALL, ids=str)
def test_fault_address_and_trust(fixture, tmp_path):
    core, sysroot = fixture.unpack(tmp_path)
    report = analyze(core, "--sysroot", sysroot)

    address = fixture.expected.get("fault_address")
    if fixture.case.startswith("qemu-user"):
        address = None
    elif fixture.arch == "s390x" and address:
        address = hex(int(address, 16) & ~0xfff)
    assert report["crash"].get("address") == address

    for thread in report["threads"]:
        physical = [frame for frame in thread["frames"] if not frame.get("inlined")]
        assert physical[0]["pc"] == thread["registers"]["pc"]
        assert [frame["trust"] for frame in physical] == ["context"] + [
            "signal-frame" if inner.get("signal_trampoline") else "link-register" if inner.get("not_code") else "cfi"
            for inner in physical[:-1]
        ]


def loongarch_registers(tmp_path, *options):
    core, sysroot = recorded.Recorded("loongarch64", "registers").unpack(tmp_path)
    registers = analyze(core, "--sysroot", sysroot, *options)["threads"][0]["registers"]
    return {name: int(value, 16) for name, value in registers.items()}


def test_loongarch_general_registers(tmp_path):
    registers = loongarch_registers(tmp_path)

    assert registers == {f"r{n}": 0x1100 + n for n in range(1, 32)} | {
        "orig_a0": 0xa0a0, "badv": 0x1234, "sp": 0x1103, "era": registers["pc"], "pc": registers["era"]}


def test_loongarch_floating_point_and_vector_registers(tmp_path):
    expected = {"fcsr": 0x50200} | {f"fcc{n}": int(n in (0, 2, 3, 6)) for n in range(8)}
    for prefix, words in ("f", 2), ("vr", 4), ("xr", 8):
        for n in range(32):
            expected[f"{prefix}{n}"] = sum(0x76000000 + 0x100 * n + word << 32 * word for word in range(words))
    registers = loongarch_registers(tmp_path, "--all-registers")

    assert {name: registers.get(name) for name in expected} == expected
    assert "r0" not in registers
