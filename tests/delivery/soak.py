"""`make soak`: the long run of the test that delivery loses nothing and repeats nothing."""
import argparse
import os
import tempfile
import time
from pathlib import Path

from support.soak import Soak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    options = parser.parse_args()

    os.environ["no_proxy"] = "127.0.0.1"
    print(f"seed {options.seed}", flush=True)
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(Path(folder), options.reports, options.seed, fault_rate=0.05, kill_interval=0.3)
        events = soak.run(uploader_count=6)
    for event, count in sorted(events.items()):
        print(f"{count:8,}  {event}")
    print(f"{options.reports:8,}  reports, each stored exactly once, in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
