"""The hook and containers: real overlay mounts, real cores and a real journal. tests/system has real runtimes."""
import json
import os
import random
import shutil
import time

import pytest
from support import live
from support.bugs import needs_kernel_cores
from support.container import ID, Container, build_stripped, fill, libraries_of, write_bolt
from support.hook import START, USER, as_root
from support.program import inquest, names, warning_codes

pytestmark = [as_root, needs_kernel_cores]
STACK = ["in_image", "check_out", "main"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contained")
    build_stripped(folder, "in_image")
    build_stripped(folder, "in_decoy")
    return folder


@pytest.fixture(scope="module")
def base(built):
    return libraries_of(built / "in_image")


@pytest.fixture
def app(built):
    return {"app/shop": built / "in_image"}


@pytest.fixture
def debug(built):
    return {"app/in_image.debug": built / "in_image.debug"}


def report_of(host, crash, *options, **changes):
    host.configure(reports_per_hour=99)
    host.crash(**crash | changes)
    [report] = host.catch_up(*options)
    return report


def own_names(report):
    return [name for name in names(report["threads"][0]) if name in [*STACK, "in_decoy"]]


def is_whole(report):
    thread = report["threads"][0]
    return thread["end"] == "outermost" and {frame["trust"] for frame in thread["frames"]} <= {"context", "cfi"}


def has_program(report):
    return any(module["path"].endswith("shop") and module["status"] in ["debug-info", "stripped"]
               for module in report["modules"])


@pytest.mark.parametrize("kind", ["docker", "containerd"])
def test_a_stripped_program_in_a_removed_container(host, built, base, app, kind):
    container = Container(host, base, {"app/shop": built / "in_decoy"}, app, kind=kind)
    crash = container.crash("/app/shop", uid=USER)
    container.remove()
    bare = report_of(host, crash)
    assert is_whole(bare) and not bare["warnings"] and "abort" in names(bare["threads"][0]) and not own_names(bare)
    shutil.copy(built / "in_image.debug", host.programs)
    assert own_names(report_of(host, crash)) == STACK
    assert not is_whole(report_of(host, crash, COREDUMP_PROC_MOUNTINFO=None))


def test_debug_files_and_packages_come_from_any_layer_and_through_links(host, built, base, app):
    dpkg = {"var/lib/dpkg/status": "Package: shop\nArchitecture: all\nVersion: 2.1\n",
            "var/lib/dpkg/info/shop.list": "/opt/shop\n"}
    links = {"opt/.debug": "-> ../../../srv/current", "srv/current": "-> /srv/v2"}
    container = Container(host, base | links, {"opt/shop": app["app/shop"]}, dpkg,
                          {"srv/v2/in_image.debug": built / "in_image.debug"})
    report = report_of(host, container.crash("/opt/shop"))
    assert own_names(report) == STACK
    assert [module["package"]["version"] for module in report["modules"] if "package" in module] == ["2.1"]


@pytest.mark.parametrize("setup, is_seen", [
    ("true", True),
    ("rm app/.debug/in_image.debug", False),
    ("rm -r app/.debug", False),
    ("rm -r app/.debug && mkdir app/.debug", False),
    ("rm -r app/.debug && touch app/.debug", False),
    ("touch app/.debug/other", True),
    ("mount -t tmpfs none app/.debug", False),
    ("chmod 600 app/.debug/in_image.debug", False),
    ("chmod 700 app/.debug", False),
])
def test_what_the_container_could_not_see_is_not_used(host, built, base, app, setup, is_seen):
    container = Container(host, base | {"app/.debug/in_image.debug": built / "in_image.debug"}, app)
    report = report_of(host, container.crash("/app/shop", setup=setup, uid=USER))
    assert is_whole(report) and own_names(report) == (STACK if is_seen else [])


@pytest.mark.parametrize("mode, setup, options", [
    ("vanish", "true", ""), ("stay", "chmod 700 app/shop", ""), ("stay", "chown 7 app/shop", ",metacopy=on")])
def test_a_program_that_was_deleted_or_copied_up(host, base, app, debug, mode, setup, options):
    crash = Container(host, base | app | debug).crash("/app/shop", mode, setup=setup, options=options)
    assert own_names(report_of(host, crash)) == STACK


def test_a_replaced_program_is_not_taken_for_the_images(host, base):
    """With no build-id, and the same size, only the inode tells the two apart."""
    old, new = (build_stripped(host.folder, name, "-Wl,--build-id=none") for name in ["in_decoy", "in_image"])
    container = Container(host, base | {"app/shop": old})
    crash = container.crash("/app/shop", setup=f"rm app/shop && cp {new} app/shop")
    assert has_program(report_of(host, crash))
    container.remove()
    report = report_of(host, crash)
    assert not has_program(report) and "missing-file" in warning_codes(report)


@pytest.mark.parametrize("setup", [
    "mount --bind '{volume}/app' app",
    "mount --bind '{volume}/app/shop' app/shop && cp '{volume}/app/in_image.debug' app",
    "mount -t tmpfs none app && mount --bind '{volume}/app' app",
    "mkdir -p new/deep && mount -t tmpfs none new && mkdir new/deep && mount --bind '{volume}/app' new/deep && "
    "rm -r app && ln -s new/deep app",
])
def test_volumes(host, built, base, app, debug, setup):
    volume = fill(host.folder / "runtime/a volume", app | debug)
    container = Container(host, base | {"app/shop": built / "in_decoy"})
    crash = container.crash("/app/shop", setup=setup.format(volume=volume), uid=USER)
    assert own_names(report_of(host, crash)) == STACK
    assert not has_program(report_of(host, crash, boot="b1" * 16))


def test_links_and_volumes_never_lead_to_the_host(host, built, base, app):
    secret = fill(host.folder / "secret", {"in_image.debug": built / "in_image.debug"})
    volume = fill(host.folder / "volume", app | {"app/in_image.debug": f"-> {secret}/in_image.debug",
                                                 "app/.debug": "-> ../../secret"})
    container = Container(host, base)
    setup = f"mkdir -p app usr/lib/debug/app && mount --bind {volume}/app app && " \
            f"mkdir {volume}/more && mount --bind {volume}/more usr/lib/debug/app"
    crash = container.crash("/app/shop", setup=setup)
    # Once the container has gone, another that shares the volume swaps the mount's source.
    (volume / "more").rmdir()
    (volume / "more").symlink_to(secret)
    report = report_of(host, crash)
    assert is_whole(report) and not own_names(report)


def test_a_volume_that_was_made_after_the_crash_is_another(host, base, app):
    volume = fill(host.folder / "volume", app)
    crash = Container(host, base).crash("/app/shop", setup=f"mkdir app && mount --bind {volume}/app app")
    has_birth_time = live.run("stat", "-c", "%W", volume).strip() != "0"
    assert has_program(report_of(host, crash, COREDUMP_TIMESTAMP=int(time.time() - 600) * 10**6)) != has_birth_time


def with_layer(crash, path):
    """As a container can make it look, by mounting an overlay of its own over folders of its own."""
    escaped = str(path).replace(" ", r"\040").encode()
    return crash | {"COREDUMP_PROC_MOUNTINFO":
                    crash["COREDUMP_PROC_MOUNTINFO"].replace(b"lowerdir=", b"lowerdir=%s:" % escaped)}


def test_a_layer_that_the_container_only_claims_is_not_read(host, base, app, debug):
    container = Container(host, base | app, kind="containerd")
    crash = container.crash("/app/shop")
    secret = fill(host.folder / "secret", debug)
    planted = fill(host.folder / "volume", {f"{'a' * 64}/diff": f"-> {secret}", f"l/{'A' * 26}": f"-> {secret}",
                                            f"l/{'B' * 26}": f"-> ../{'a' * 64}/diff"})
    for path in [secret, planted / f"{'a' * 64}/diff", *(planted / "l").iterdir(), fill(container.new_folder(), debug)]:
        report = report_of(host, with_layer(crash, path))
        assert is_whole(report) and not own_names(report), path
    assert own_names(report_of(host, with_layer(crash, fill(host.folder / f"{'b' * 64}/diff", debug)))) == STACK


def test_containerd_vouches_for_a_layer_with_no_mapped_file(host, base, app, debug):
    container = Container(host, base | app, debug, kind="containerd")
    crash = container.crash("/app/shop")
    others = {f"k8s.io/{number}/other": {"id": chr(number)} for number in range(10, 20)}

    def names_given(parent):
        write_bolt(container.store / "metadata.db", {"v1": {"snapshots": others | {
            "base": {"id": "\1"}, "debug": {"id": "\2", "parent": "base"},
            f"k8s.io/7/{ID}": {"id": "\3", "parent": parent}}}})
        return own_names(report_of(host, crash))

    assert (names_given("debug"), names_given("base")) == (STACK, [])


def test_a_forged_entry_gets_no_layers(host, base, app):
    crash = Container(host, base | app).crash("/app/shop", uid=USER)
    assert has_program(report_of(host, crash, _UID=USER, _SYSTEMD_UNIT="systemd-coredump@1-2-0.service"))
    assert not has_program(report_of(host, crash, _UID=USER))


def test_a_rootless_containers_store_is_entered_as_its_owner(host, base, app):
    container = Container(host, base | app)
    crash = container.crash("/app/shop", uid=100999)
    os.chown(container.store.parent, USER, USER)
    assert not has_program(report_of(host, crash))
    assert has_program(report_of(host, crash, COREDUMP_CGROUP=f"/user.slice/user-{USER}.slice/libpod-{ID}.scope"))


def test_verbose_says_why(host, built, base, app):
    container = Container(host, base | app)
    host.crash(**container.crash("/app/shop"))
    container.remove()
    shutil.copy(built / "in_decoy.debug", host.programs / "in_image.debug")
    said = host.watch("--verbose").stderr.decode()
    assert f"{container.upper.parent.name}/diff of the container's /: not there" in said
    assert "inquest: process 101: binary of /app/shop: /app/shop: taken\n" in said
    assert f"{host.programs}/in_image.debug: refused, as it has another build-id" in said


@pytest.mark.parametrize("mode", ["stay", "vanish"])
def test_handle_uses_the_containers_files_and_the_hosts_search_folders(host, built, base, app, mode):
    container = Container(host, base | app)
    core = container.crash("/app/shop", mode)["core"].read_bytes()
    (container.layers[0] / "app/shop").chmod(0o700)
    shutil.copy(built / "in_image.debug", host.programs)
    for time_, folder_mode in [(START, 0o755), (START + 1, 0o700)]:
        host.programs.chmod(folder_mode)
        with container.running("/app/shop", mode) as process:
            inquest("handle", process.pid, 0, 0, 6, time_, 1, *host.options, input=core + bytes(2 << 20))
            process.kill()
    public, private = sorted(host.stored(), key=lambda report: report["time"])
    assert is_whole(public) and own_names(public) == STACK
    assert is_whole(private) and not own_names(private)


NAMES = {"name": "api", "image": "example.com/shop:2.1", "pod": "shop-7d9f", "namespace": "prod"}
LABELS = {"io.kubernetes.container.name": "api", "io.kubernetes.pod.name": "shop-7d9f",
          "io.kubernetes.pod.namespace": "prod"}
CONTAINERD = "io.containerd.metadata.v1.bolt/meta.db"
CONTAINERD_RECORDS = {"v1": {"version": "3", "default": {"containers": {"plain": {"image": "busybox"}}}, "k8s.io": {
    "containers": {digit * 64: {"image": "other"} for digit in "0123456789"} | {
        ID: {"image": NAMES["image"], "labels": LABELS | {"a": "b", "c": "d"}, "spec": "x" * 9000}}}}}
DOCKER = {f"containers/{ID}/config.v2.json": {"Name": "/api", "Config": {"Image": NAMES["image"], "Labels": None}}}
PODMAN = [{"id": "0" * 64, "names": ["other"]},
          {"id": ID, "names": ["api"], "metadata": json.dumps({"image-name": NAMES["image"]})}]
PLAIN = {"name": "api", "image": NAMES["image"]}
POD = "/kubepods.slice/kubepods-pod1.slice"


@pytest.mark.parametrize("cgroup, files, expected", [
    (f"/system.slice/docker-{ID}.scope", DOCKER, {"runtime": "docker"} | PLAIN),
    (f"/kubepods/burstable/pod1/{ID}", {f"containers/{ID}/config.v2.json": {
        "Name": "/k8s_api_shop", "Config": {"Image": NAMES["image"], "Labels": LABELS}}},
     {"runtime": "docker"} | NAMES),
    (f"/machine.slice/libpod-{ID}.scope/container", {"overlay-containers/containers.json": PODMAN[:1],
     "overlay-containers/volatile-containers.json": PODMAN}, {"runtime": "podman"} | PLAIN),
    (f"{POD}/crio-{ID}.scope", {f"overlay-containers/{ID}/userdata/config.json": {
        "annotations": LABELS | {"io.kubernetes.cri-o.ImageName": NAMES["image"]}}}, {"runtime": "cri-o"} | NAMES),
    (f"{POD}/cri-containerd-{ID}.scope", {}, {"runtime": "containerd"} | NAMES),
    (f"/kubepods/besteffort/pod1/{ID}", {}, {"runtime": "containerd"} | NAMES),
    ("/default/plain", {}, {"runtime": "containerd", "id": "plain", "image": "busybox"}),
    ("/k8s.io/plain", {}, None),
    (f"/system.slice/docker-{ID}.scope", {}, {"runtime": "docker"}),
    # A container names the groups within its own, and a user those in their session.
    (f"{POD}/crio-{'d' * 64}.scope/docker-{ID}.scope", DOCKER, {"runtime": "cri-o", "id": "d" * 64}),
    (f"/user.slice/user-{USER}.slice/docker-{ID}.scope", DOCKER, {"runtime": "docker"}),
])
def test_names_come_from_the_runtimes_records(host, cgroup, files, expected):
    folder = fill(host.folder / "runtime", {name: json.dumps(content) for name, content in files.items()})
    write_bolt(folder / CONTAINERD, CONTAINERD_RECORDS)
    host.configure(runtime_folder=folder)
    host.crash(None, COREDUMP_CGROUP=cgroup)
    host.watch()
    assert host.spooled()[0].get("container") == (expected and {"id": ID} | expected)


def test_another_machines_or_a_forged_entry_gets_none_of_this_ones_names(host):
    host.configure(runtime_folder=fill(host.folder / "runtime", {name: json.dumps(DOCKER[name]) for name in DOCKER}))
    for fields in [{"_MACHINE_ID": "ab" * 16}, {"uid": USER, "_UID": USER}]:
        host.crash(None, COREDUMP_CGROUP=f"/docker/{ID}", **fields)
    assert [report["container"] for report in host.catch_up()] == [{"runtime": "docker", "id": ID}, {}]


def test_damaged_records_cost_only_the_names(host):
    folder, chance = host.folder / "runtime", random.Random(1)
    write_bolt(folder / CONTAINERD, CONTAINERD_RECORDS)
    whole = (folder / CONTAINERD).read_bytes()
    fill(folder, {"overlay-containers/containers.json": json.dumps([7, {"id": ID, "names": [[]], "metadata": "{"}]),
                  f"containers/{ID}/other": ""})
    os.mkfifo(folder / f"containers/{ID}/config.v2.json")
    host.configure(runtime_folder=folder, reports_per_hour=99)
    for _ in range(12):
        damaged = bytearray(whole[:chance.randrange(len(whole) // 2, 2 * len(whole))])
        for _ in range(8):
            damaged[chance.randrange(len(damaged) // 4096) * 4096 + chance.randrange(80)] = chance.randrange(256)
        (folder / CONTAINERD).write_bytes(damaged)
        host.crash(None, COREDUMP_CGROUP=f"/kubepods/pod1/{ID}")
        assert host.catch_up()[0]["container"]["id"] == ID
