"""The rarer kinds of archive that the manual says batch reads."""
import gzip
import json
import struct
from pathlib import Path

import pytest
from support import live, recorded
from support.batching import found
from support.program import inquest

FIXTURE = recorded.Recorded("x86_64", "threads")


def assert_is_read_plain_and_compressed(data, member="a.core"):
    Path("plain").write_bytes(data)
    Path("packed").write_bytes(gzip.compress(data))
    summary = json.loads(inquest("batch", "--json", "--search", FIXTURE.program.parent, "plain", "packed").stdout)

    assert found(summary) == {f"{form}:{member}": "null-dereference in item_price" for form in ("packed", "plain")}


def make_archive(command):
    Path("a.core").write_bytes(FIXTURE.core_bytes())
    live.run(*command.split(), "made", "a.core")
    return Path("made").read_bytes()


@pytest.mark.parametrize("command", [
    "bsdtar --format=iso9660 -cf", "bsdtar --format=xar -cf", "bsdtar -Z -cf", "gcab -c", "gcab -cz",
])
def test_an_archive_made_by_a_tool(command):
    assert_is_read_plain_and_compressed(make_archive(command))


def test_an_rpm():
    """A lead, a signature and a header, both without entries, and then a compressed cpio."""
    lead = struct.pack(">4sBBHH66sHH16x", b"\xed\xab\xee\xdb", 3, 0, 0, 1, b"cores-1-1", 1, 5)
    header = b"\x8e\xad\xe8\x01" + bytes(12)

    assert_is_read_plain_and_compressed(lead + 2 * header + make_archive("bsdtar --format=newc -czf"), "data:a.core")
