"""Boots the guest twice, and gives the tests what it left in /out."""
import os
import shutil
import subprocess

import pytest
from payload import pack_payload
from support.program import BUILD

START = "/bin/sh -c 'mkdir -p /payload && tar -C /payload -xf /dev/vdb && exec /payload/guest >/dev/ttyS0 2>&1'"


def boot(folder, name):
    """The guest leaves a file called `name` if its script ran to the end."""
    drives = [f"file={name},format=raw,if=virtio,cache=unsafe" for name in ["disk.img", "payload.tar", "out.tar"]]
    subprocess.run(
        ["qemu-system-x86_64", "-accel", os.environ.get("GUEST_ACCEL", "tcg"), "-m", "2048",
         "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
         "-kernel", BUILD / "guest/kernel", "-initrd", BUILD / "guest/initrd",
         *(word for drive in drives for word in ["-drive", drive]),
         # On a busy host, the kernel's check of its timer can fail and end the boot.
         "-append", 'root=/dev/vda rw console=ttyS0 quiet panic=-1 no_timer_check apparmor=0 inquest.guest '
                    f'systemd.run="{START}" '
                    "systemd.unit=multi-user.target systemd.wants=kernel-command-line.service "
                    "systemd.mask=serial-getty@ttyS0.service systemd.run_success_action=poweroff"],
        cwd=folder, stdin=subprocess.DEVNULL, timeout=3600, check=True)
    shutil.unpack_archive(folder / "out.tar", folder / "out")
    assert (folder / "out" / name).exists(), (folder / "out/units.log").read_text()


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    pack_payload(folder)
    subprocess.run(["cp", "--sparse=always", BUILD / "guest/disk.img", folder], check=True)
    with open(folder / "out.tar", "wb") as disk:
        disk.truncate(64 << 20)
    try:
        boot(folder, "first-boot-done")
        boot(folder, "second-boot-done")
    finally:
        (folder / "disk.img").unlink()
    return folder / "out"
