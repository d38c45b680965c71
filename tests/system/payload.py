"""What the guest gets: the package, programs that crash, a container image, and its scripts."""
import hashlib
import json
import os
import subprocess
import tarfile

from support.container import libraries_of
from support.program import BUILD, ROOT

SOURCES = ROOT / "tests/cli/programs"
PROGRAMS = ["service", "program", "setuid", "boxed", "decoy", "looping", "late", "vanishing"]


def build_image(folder):
    """Two layers: the C library, and a stripped program. Its debug file stays outside."""
    subprocess.run(["sh", "-ec", 'gcc -g -O2 -DFUNCTION=in_image "$0" -o shop.debug; strip -o shop shop.debug',
                    SOURCES / "contained.c"], cwd=folder, check=True)
    layers = {"base.tar": libraries_of(folder / "shop"), "app.tar": {"app/shop": folder / "shop"}}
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
            subprocess.run(["gcc", "-g", f"-DFUNCTION=in_{name}", SOURCES / "failing.c", "-o", name],
                           cwd=folder, check=True)
            payload.add(folder / name, name)
        subprocess.run(["gcc", "-g", "-pthread", SOURCES / "unusual.c", "-o", "unusual"],
                       cwd=folder, check=True)
        build_image(folder)
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=collector",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "tls-key", "-out", "tls-cert"],
                       cwd=folder, capture_output=True, check=True)
        for name in ["unusual", "image.tar", "shop", "shop.debug", "tls-cert", "tls-key"]:
            payload.add(folder / name, name)
        if os.environ.get("KUBELET"):
            payload.add(os.path.realpath(os.environ["KUBELET"]), "kubelet")
        payload.add(next(BUILD.glob("deb/inquest_*.deb")), "inquest.deb")
        for name in ["guest", "guest-collector", "guest-containers"]:
            payload.add(ROOT / "tests/system" / name, name)
