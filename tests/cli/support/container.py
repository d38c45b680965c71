"""A container made as a runtime makes one: layers under an overlay mount, in a mount namespace of its own."""
import re
import resource
import secrets
import shlex
import shutil
import struct
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from . import live

ID = "c" * 64
THIS_BOOT = Path("/proc/sys/kernel/random/boot_id").read_text().strip().replace("-", "")


def build_stripped(folder, function, *flags):
    """The program, and beside it its debug file."""
    program = live.build(Path(__file__).resolve().parents[1] / "programs/contained.c", folder / function,
                         "-g", "-O2", f"-DFUNCTION={function}", *flags)
    live.run("objcopy", "--only-keep-debug", program, f"{program}.debug")
    live.run("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program)
    return program


def libraries_of(program):
    return {path: Path(path) for path in re.findall(r"(/\S+) \(0x", live.run("ldd", program))}


def fill(folder, files):
    """Each file is a Path to copy, a link's target as "-> TARGET", or a text."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in files.items():
        path = folder / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, Path):
            shutil.copy(source, path)
        elif source.startswith("-> "):
            path.symlink_to(source[3:])
        else:
            path.write_text(source)
    return folder


class Container:
    """`kind` is the layout of the layers' store: docker, which podman and CRI-O share, or containerd."""

    def __init__(self, host, *layers, kind="docker"):
        self.host, self.kind, self.layers = host, kind, []
        self.store = host.folder / "runtime" / "all layers"
        self.root = fill(host.folder / "merged", {})
        for files in layers:
            self.add_layer(files)
        self.store.parent.chmod(0o700)

    def new_folder(self):
        number = len(list(self.store.glob("snapshots/*"))) + 1
        return self.store / (f"snapshots/{number}/fs" if self.kind == "containerd" else f"{secrets.token_hex(32)}/diff")

    def add_layer(self, files):
        self.layers.append(fill(self.new_folder(), files))
        return self.layers[-1]

    def _mount_name(self, layer):
        if self.kind == "containerd":
            return layer
        link = "l/" + secrets.token_hex(13).upper()
        return fill(self.store, {link: f"-> ../{layer.parent.name}/diff"}) / link

    @contextmanager
    def running(self, *command, setup="true", uid=0, options=""):
        """`setup` is a script to run in the mounted root, before it becomes "/"."""
        self.upper = fill(self.new_folder(), {})
        self.upper.chmod(0o777)
        work = fill(self.upper.with_name("work"), {})
        lowers = ":".join(str(self._mount_name(layer)) for layer in reversed(self.layers))
        options = f"lowerdir={lowers},upperdir={self.upper},workdir={work}" + options
        script = f"LIBMOUNT_FORCE_MOUNT2=always mount -t overlay overlay -o {shlex.quote(options)} {self.root} && " \
                 f'cd {self.root} && {setup} && exec unshare --root=. --wd=/ --setuid={uid} --setgid={uid} "$@"'
        with subprocess.Popen([*live.unshared("--mount"), "sh", "-c", script, "sh", *command],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (-1, -1))) as process:
            assert process.stdout and process.stdout.readline() == b"running\n"
            yield process

    def crash(self, *command, uid=0, **options):
        """Returns what host.crash() needs to log it as systemd-coredump does. The mounts are gone by then."""
        with self.running(*command, uid=uid, **options) as process:
            fields = {f"COREDUMP_PROC_{name.upper()}": Path(f"/proc/{process.pid}/{name}").read_bytes()
                      for name in ["maps", "mountinfo"]}
        core = next(self.upper.glob("core*")).rename(self.host.folder / f"core-{process.pid}")
        return fields | {"core": core, "uid": uid, "boot": THIS_BOOT, "COREDUMP_ROOT": self.root,
                         "COREDUMP_EXE": command[0],
                         "COREDUMP_TIMESTAMP": time.time_ns() // 1000,
                         "COREDUMP_CGROUP": f"/system.slice/docker-{ID}.scope"}

    def remove(self):
        shutil.rmtree(self.upper.parent)


def write_bolt(path, buckets):
    """A Bolt database of nested dicts. Those with a few keys are inline, and those with many have a branch page."""
    size = 4096
    pages = [b"", b""]

    def page(flags, elements):
        data, heads = b"", b""
        for place, (key, value, head) in enumerate(elements):
            heads += head(16 * (len(elements) - place) + len(data))
            data += key + value
        return struct.pack("=QHHI", 0, flags, len(elements), 0) + heads + data

    def leaf(items):
        def element(key, content):
            value = bucket(content) if isinstance(content, dict) else content.encode()
            return key, value, lambda at: struct.pack("=4I", isinstance(content, dict), at, len(key), len(value))
        return page(2, [element(key.encode(), content) for key, content in items])

    def add(data):
        pages.extend(data[at:at + size] for at in range(0, len(data), size))
        return len(pages) - (len(data) + size - 1) // size

    def branch(items):
        key, number = items[0][0].encode(), add(leaf(items))
        return key, b"", lambda at: struct.pack("=IIQ", at, len(key), number)

    def bucket(content):
        items = sorted(content.items())
        if len(items) <= 4:
            return bytes(16) + leaf(items)
        return struct.pack("=QQ", add(page(1, [branch(items[at:at + 4]) for at in range(0, len(items), 4)])), 0)

    roots = [add(leaf([])), add(leaf(buckets.items()))]
    pages[:2] = [struct.pack("=QHHI4I5Q", 0, 4, 0, 0, 0xED0CDAED, 2, size, 0, root, 0, 0, 0, commit)
                 for commit, root in enumerate(roots)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(data.ljust(size, b"\0") for data in pages))
