"""Reports to deliver: one real one, and variations on it."""
import copy
import functools
import json

from .program import analyze
from .recorded import Recorded

FIXTURE = Recorded("loongarch64", "threads")
ANALYZE_FIXTURE = (FIXTURE.packed, "--executable", FIXTURE.program)
HOSTILE = "<script>document.title='owned'</script><img src=x onerror=alert(1)>\"'&amp;%s%n');--\x1b[2J\r\nX: 1\u202e"


@functools.lru_cache(maxsize=None)
def _real():
    return analyze(*ANALYZE_FIXTURE)


def report_id(number):
    return f"{number:032x}"


def group_hash(group):
    return f"{group:016x}"


def sample(number=1, group=1, host=None, **members):
    report = copy.deepcopy(_real())
    report["id"] = report_id(number)
    report["signature"]["hash"] = group_hash(group)
    if host:
        report["host"] = {"name": host}
    return report | members


def released_as(release, number, group=1, host=None, **members):
    return sample(number, group, host, labels={"release": release}, **members)


def unnamed(report, group):
    """The same occurrence, as a host without the program's files would report it."""
    poorer = copy.deepcopy(report)
    poorer["signature"] |= {"hash": group_hash(group), "title": "null-dereference in threads+0x3ac",
                            "frames": ["threads+0x3ac"]}
    for thread in poorer["threads"]:
        thread["frames"] = [{key: frame[key] for key in ("pc", "module", "offset", "trust")}
                            for frame in thread["frames"] if not frame.get("inlined")]
    return poorer


def padded(report, size):
    report["crash"]["message"] = "x" * size
    return report


def hostile(number=1, group=1):
    """Every text that a core or a host can choose is HOSTILE."""
    report = sample(number, group, HOSTILE, warnings=[{"code": "x", "message": HOSTILE}])
    report["process"] |= {"name": HOSTILE, "executable": HOSTILE, "command_line": HOSTILE}
    report["crash"] |= {"summary": HOSTILE, "message": HOSTILE, "code": HOSTILE}
    report["signature"]["title"] = HOSTILE
    report["modules"][0] |= {"path": HOSTILE, "package": {"name": HOSTILE, "version": HOSTILE}}
    report["threads"][0]["registers"][HOSTILE] = "0x1"
    for frame in report["threads"][0]["frames"]:
        frame |= {"function": HOSTILE, "file": HOSTILE, "module": HOSTILE}
    return report


def save(folder, *reports):
    paths = [folder / f"{report['id']}.json" for report in reports]
    for path, report in zip(paths, reports):
        path.write_text(json.dumps(report))
    return paths
