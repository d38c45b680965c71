"""The hook's configuration file, as people save it."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import live
from support.hook import USER, as_root
from support.program import INQUEST, ROOT, inquest

PLAIN = "url = https://key@example.com/a#b\nreports_per_hour = 7\nwith_arguments = yes\n"


def show(data, status=0):
    Path("inquest.conf").write_bytes(data if isinstance(data, bytes) else data.encode())
    done = inquest("watch", "--config", "inquest.conf", "--show-config", status=status)
    return (done.stderr if status else done.stdout).decode()


@pytest.mark.parametrize("text", [
    PLAIN.replace("\n", "\r\n"),
    "\ufeff" + PLAIN,
    "\ufeff# Ours\n\n; all\n" + "#" * 300 + "\n" + PLAIN.replace("\n", "\n\n").rstrip(),
    PLAIN.replace("url", "URL").replace("reports_per_hour", "Reports-Per-Hour").replace("yes", "True"),
    PLAIN.replace("\n", " \t\n  ").replace(" = ", "="),
    PLAIN.replace("\n", "  # why\n"),
    re.sub("= (.*)", r'= "\1" # why', PLAIN),
    re.sub("= (.*)", r"= '\1'", PLAIN),
])
def test_ways_of_saving_give_the_same(text):
    assert show(text) == show(PLAIN)


def test_what_is_shown_reads_back():
    shown = show(PLAIN)
    assert 'url = "https://key@example.com/a#b"\n' in shown and "reports_per_hour = 7\n" in shown
    assert show(shown) == shown


@pytest.mark.parametrize("line, complaint", [
    ("ulr = http://a", "no setting 'ulr'"),
    ("url = key@example.com", "url must be http://"),
    ("url = http://a b", "url must be http://"),
    ('url = "http://a', "quotes"),
    ("url = http://" + "a" * 200, "longer than"),
    ("cores_mib = 1,000", "not '1,000'"),
    ("cores_mib = -1", "whole number"),
    ("reports_per_hour = 0", "from 1 to"),
    ("with_arguments = perhaps", "yes or no"),
    ("token_file = ~/token", "absolute path"),
    ("spool_mib = 9", "set on line 2 already"),
    ("just words", "neither"),
    ("cores_mib = 1\rurl = http://a", "carriage return"),
])
def test_a_wrong_line_is_named(line, complaint):
    message = show(f"# Ours\nspool_mib = 8\n{line}\nwrong = too\n", status=1)
    assert "inquest.conf, line 3: " in message and complaint in message and "key@" not in message


def test_what_is_no_settings_file():
    assert "UTF-16" in show(PLAIN.encode("utf-16"), status=1)
    assert "line 2: the file has no sections" in show("[upload]\n" + PLAIN, status=1)
    assert b"Is a directory" in inquest("watch", "--config", ".", status=1).stderr
    assert b"No such file" in inquest("forward", "--config", "absent", status=1).stderr


@as_root
def test_a_user_who_cannot_read_the_settings_is_not_shown_the_defaults(host):
    (host.folder / "etc/inquest").mkdir(parents=True)
    host.config.rename(host.folder / "etc/inquest/inquest.conf").chmod(0o640)
    watch = shutil.copy(INQUEST.with_name("inquest-watch"), host.folder)
    script = f"mount --bind {host.folder}/etc /etc && " \
             f"exec setpriv --reuid={USER} --regid={USER} --clear-groups {watch} --show-config"
    done = subprocess.run([*live.unshared("--mount"), "sh", "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"cannot read /etc/inquest/inquest.conf: Permission denied" in done.stderr


def test_the_shipped_file_and_the_manual_give_the_defaults():
    shipped, manual = ((ROOT / name).read_text() for name in ["packaging/inquest.conf", "docs/man/inquest.conf.5"])
    assert show(shipped) == show(re.sub(r"^#(\w+ = \d)", r"\1", shipped, flags=re.M)) == show("")
    for key, value in re.findall(r"(\w+) = (.*)", show("")):
        assert (f".B {key}\n" if value == '""' else f'.BR {key} " ({value})"') in manual
