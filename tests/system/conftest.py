"""Boots the guest twice, and gives the tests what it left in /out."""
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD", HERE.parents[1] / "build")).resolve()
PROGRAMS = ["service", "program", "setuid", "boxed", "decoy", "looping", "late", "vanishing"]
START = "/bin/sh -c 'mkdir -p /payload && tar -C /payload -xf /dev/vdb && exec /payload/guest >/dev/ttyS0 2>&1'"


def pack_payload(folder):
    with tarfile.open(folder / "payload.tar", "w") as payload:
        for name in PROGRAMS:
            subprocess.run(["gcc", "-g", f"-DFUNCTION=in_{name}", HERE.parent / "cli/programs/failing.c", "-o", name],
                           cwd=folder, check=True)
            payload.add(folder / name, name)
        subprocess.run(["gcc", "-g", "-pthread", HERE.parent / "cli/programs/unusual.c", "-o", "unusual"],
                       cwd=folder, check=True)
        payload.add(folder / "unusual", "unusual")
        payload.add(next(BUILD.glob("deb/inquest_*.deb")), "inquest.deb")
        payload.add(HERE / "guest", "guest")


def boot(folder):
    drives = [f"file={name},format=raw,if=virtio,cache=unsafe" for name in ["disk.img", "payload.tar", "out.tar"]]
    subprocess.run(
        ["qemu-system-x86_64", "-accel", os.environ.get("GUEST_ACCEL", "tcg"), "-m", "1024",
         "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
         "-kernel", BUILD / "guest/kernel", "-initrd", BUILD / "guest/initrd",
         *(word for drive in drives for word in ["-drive", drive]),
         "-append", f'root=/dev/vda rw console=ttyS0 quiet panic=-1 inquest.guest systemd.run="{START}" '
                    "systemd.unit=multi-user.target systemd.wants=kernel-command-line.service "
                    "systemd.mask=serial-getty@ttyS0.service systemd.run_success_action=poweroff"],
        cwd=folder, stdin=subprocess.DEVNULL, timeout=1200, check=True)


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    pack_payload(folder)
    subprocess.run(["cp", "--sparse=always", BUILD / "guest/disk.img", folder], check=True)
    with open(folder / "out.tar", "wb") as disk:
        disk.truncate(64 << 20)
    try:
        boot(folder)
        boot(folder)
    finally:
        (folder / "disk.img").unlink()
    shutil.unpack_archive(folder / "out.tar", folder / "out")
    assert (folder / "out/finished").exists(), (folder / "out/units.log").read_text()
    return folder / "out"
