"""Boots the guest twice, and gives the tests what it left in /out."""
import hashlib
import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD", HERE.parents[1] / "build")).resolve()
PROGRAMS = ["service", "program", "setuid", "boxed", "decoy", "looping", "late", "vanishing"]
START = "/bin/sh -c 'mkdir -p /payload && tar -C /payload -xf /dev/vdb && exec /payload/guest >/dev/ttyS0 2>&1'"


def build_image(folder):
    """Two layers: the C library, and a stripped program. Its debug file stays outside."""
    subprocess.run(["sh", "-ec", 'gcc -g -O2 -DFUNCTION=in_image "$0" -o shop.debug; strip -o shop shop.debug',
                    HERE.parent / "cli/programs/contained.c"], cwd=folder, check=True)
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", folder / "shop"], text=True))
    layers = {"base.tar": {path: path for path in libraries}, "app.tar": {"app/shop": folder / "shop"}}
    for name, files in layers.items():
        with tarfile.open(folder / name, "w", dereference=True) as layer:
            for path, source in files.items():
                layer.add(source, path)
    digests = [f"sha256:{hashlib.sha256((folder / name).read_bytes()).hexdigest()}" for name in layers]
    (folder / "config.json").write_text(json.dumps({
        "architecture": "amd64", "os": "linux", "config": {"Cmd": ["/app/shop", "idle"]},
        "rootfs": {"type": "layers", "diff_ids": digests}}))
    (folder / "manifest.json").write_text(json.dumps(
        [{"Config": "config.json", "RepoTags": ["docker.io/library/shop:2"], "Layers": list(layers)}]))
    subprocess.run(["tar", "-cf", "image.tar", "manifest.json", "config.json", *layers], cwd=folder, check=True)


def pack_payload(folder):
    with tarfile.open(folder / "payload.tar", "w") as payload:
        for name in PROGRAMS:
            subprocess.run(["gcc", "-g", f"-DFUNCTION=in_{name}", HERE.parent / "cli/programs/failing.c", "-o", name],
                           cwd=folder, check=True)
            payload.add(folder / name, name)
        subprocess.run(["gcc", "-g", "-pthread", HERE.parent / "cli/programs/unusual.c", "-o", "unusual"],
                       cwd=folder, check=True)
        build_image(folder)
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=collector",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "tls-key", "-out", "tls-cert"],
                       cwd=folder, capture_output=True, check=True)
        for name in ["unusual", "image.tar", "shop", "shop.debug", "tls-cert", "tls-key"]:
            payload.add(folder / name, name)
        if os.environ.get("KUBELET"):
            payload.add(Path(os.environ["KUBELET"]).resolve(), "kubelet")
        payload.add(next(BUILD.glob("deb/inquest_*.deb")), "inquest.deb")
        for name in ["guest", "guest-containers"]:
            payload.add(HERE / name, name)


def boot(folder):
    drives = [f"file={name},format=raw,if=virtio,cache=unsafe" for name in ["disk.img", "payload.tar", "out.tar"]]
    subprocess.run(
        ["qemu-system-x86_64", "-accel", os.environ.get("GUEST_ACCEL", "tcg"), "-m", "2048",
         "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
         "-kernel", BUILD / "guest/kernel", "-initrd", BUILD / "guest/initrd",
         *(word for drive in drives for word in ["-drive", drive]),
         "-append", 'root=/dev/vda rw console=ttyS0 quiet panic=-1 apparmor=0 inquest.guest '
                    f'systemd.run="{START}" '
                    "systemd.unit=multi-user.target systemd.wants=kernel-command-line.service "
                    "systemd.mask=serial-getty@ttyS0.service systemd.run_success_action=poweroff"],
        cwd=folder, stdin=subprocess.DEVNULL, timeout=2400, check=True)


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
