"""`inquest upload`, and the spool that it uses by default."""
import json
from pathlib import Path

from .program import inquest
from .samples import save

SPOOL = Path("xdg-state/inquest/spool")


def upload(url, *reports, options=(), retry_for=0, **keywords):
    """Returns what it said."""
    done = inquest("upload", "--to", url, f"--retry-for={retry_for}", *options, *save(Path(), *reports), **keywords)
    assert done.stdout == b""
    return done.stderr.decode()


def waiting(pattern="*/*.json"):
    return sorted(int(json.loads(path.read_text())["id"], 16) for path in SPOOL.glob(pattern))
