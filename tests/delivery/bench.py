"""`make bench-collector`: how fast the collector takes reports in, and how it does when full."""
import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from support import fleet, released, samples
from support.collector import Collector

PODS = 20_000
QUERIES = {
    "group list, JSON": "/api/v1/groups",
    "group list by last seen, JSON": "/api/v1/groups?sort=last_seen",
    "group list, page": "/",
    "search that finds nothing": "/?q=nowhere",
    "group list by first seen": "/api/v1/groups?sort=first_seen",
    "1,000 groups": "/api/v1/groups?limit=1000",
    "search for two words": "/api/v1/groups?q=checkout+pod-1",
    "filter by program": "/api/v1/groups?program=program-1",
    "filter by host": "/api/v1/groups?host=host-7",
    "filter by version": "/api/v1/groups?version=1.7",
    "filter by label": "/api/v1/groups?label=environment=production",
    "filter by state": "/api/v1/groups?state=open",
    "filter by time": "/api/v1/groups?since=20d&until=2d",
    "new in a version": "/api/v1/groups?new_in=1.1",
    "five filters, page": "/?program=program-1&version=1.7&label=environment=production&state=open&since=7d",
    "metrics": "/metrics",
    "largest group's page": f"/groups/{samples.group_hash(1)}",
}
CHANGES = [
    ("merging the two largest groups", "PATCH", f"/api/v1/groups/{samples.group_hash(2)}",
     json.dumps({"merged_into": samples.group_hash(1)})),
    ("marking them as fixed", "PATCH", f"/api/v1/groups/{samples.group_hash(1)}", '{"state": "fixed"}'),
    ("deleting a host", "DELETE", "/api/v1/reports?host=host-7", None),
]


def write_template(path):
    report = samples.sample(host="@HOST@", id="@ID@", labels={"environment": "production", "release": "2.0"})
    report["signature"]["hash"] = "@HASH@"
    return path.write_text(json.dumps(report, separators=(",", ":")))


def stored(collector):
    return collector.metrics()["inquest_stored_reports"]


def post_for_a_round(collector, template, seed, options):
    """Returns how many more reports the database holds afterwards."""
    before = stored(collector)
    output = subprocess.run(
        ["wrk", "--threads=1", f"--connections={options.connections}", f"--duration={options.seconds}", "--timeout=60",
         "--script", Path(__file__).with_name("load.lua"), f"{collector.url}/api/v1/reports", "--",
         template, *map(str, (seed, options.groups, options.hosts))], check=True, capture_output=True, text=True).stdout
    added = stored(collector) - before
    assert added and "Non-2xx" not in output and "Socket errors" not in output, output
    return added


def fill(collector, template, options):
    """Returns each round's reports a second."""
    rates = []
    while (before := stored(collector)) < options.reports:
        started = time.monotonic()
        after = before + post_for_a_round(collector, template, len(rates) + 1, options)
        rates.append((after - before) / (time.monotonic() - started))
        print(f"{after:12,} stored, {rates[-1]:7,.0f} a second", flush=True)
    return rates


def prefill(collector, template, options):
    """Copies one stored report inside the database, spread as load.lua spreads them. Triggers keep the sums."""
    report = json.loads(template.read_text())
    for group in range(1, options.groups + 1):
        report["id"], report["signature"]["hash"] = samples.report_id(group), samples.group_hash(group)
        collector.add(report)
    with closing(sqlite3.connect(collector.data / "reports.sqlite", timeout=60)) as database:
        database.executescript("PRAGMA cache_size = -500000; PRAGMA temp_store = MEMORY; PRAGMA synchronous = OFF")
        [(stack,)] = database.execute("SELECT text FROM texts JOIN occurrences ON digest = stack WHERE number = 1")
        # Three sets of labels, 20,000 pods, and two stacks for each group.
        texts = [f"environment={name}" for name in ("production", "staging", "ci")] + [
            f"pod-{pod}\n" for pod in range(PODS)] + [f"{stack * 4}caller_{n}\n" for n in range(2 * options.groups + 2)]
        database.executemany("INSERT INTO texts VALUES (?, ?)", enumerate(texts, 1))
        groups = (int((options.groups + 1) ** random.random()) for _ in range(options.prefill - options.groups))
        database.executemany(
            "INSERT INTO occurrences (id, group_number, time, host, version, program, labels, context, stack, count,"
            " richness) SELECT randomblob(16), ?, time - ?, ?, ?, ?, ?, ?, ?, 1, richness"
            " FROM occurrences WHERE number = 1",
            ((group, random.randrange(30 * 86400), f"host-{random.randint(1, options.hosts)}",
              f"1.{random.randrange(20)}", f"program-{group % 40}", random.randint(1, 3), 4 + random.randrange(PODS),
              4 + PODS + 2 * group + random.randrange(2)) for group in groups))
        database.execute("INSERT INTO reports SELECT number, group_number, time,"
                         " (SELECT body FROM reports WHERE occurrence = 1) FROM occurrences WHERE number > ?",
                         [options.groups])
        database.commit()
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    os.sync()


def milliseconds(collector, path, method="GET", body=None):
    started = time.monotonic()
    assert collector.request(method, path, body).status == 200
    return 1000 * (time.monotonic() - started)


def cpu_seconds(collector, pid=None):
    """With that of its helpers that are running."""
    process = Path(f"/proc/{pid or collector.process.pid}")
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    helpers = subprocess.run(["pgrep", "-P", process.name], capture_output=True, text=True, check=False).stdout.split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") + sum(
        cpu_seconds(collector, helper) for helper in helpers)


def measure(folder, options):
    size = write_template(folder / "template.json")
    with Collector(folder / "data", "--keep-per-group=0") as collector:
        if options.prefill:
            prefill(collector, folder / "template.json", options)
        prefilled, idle_cpu = stored(collector), cpu_seconds(collector)
        rates = fill(collector, folder / "template.json", options)
        cpu = (cpu_seconds(collector) - idle_cpu) / (stored(collector) - prefilled)
        metrics = collector.metrics()
        print(f"\n{stored(collector):,} reports of {size:,} bytes in {metrics['inquest_groups']:,} groups, "
              f"over {options.connections} connections; {metrics['inquest_database_bytes'] >> 20:,} MiB on disk")
        print(f"{'reports a second':32}mean {statistics.mean(rates):,.0f}, slowest round {min(rates):,.0f}, "
              f"fastest {max(rates):,.0f}")
        print(f"{'CPU time for a report':32}{1000 * cpu:.2f} ms")
        for name, path in QUERIES.items():
            times = [milliseconds(collector, path) for _ in range(20)]
            print(f"{name:32}median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")
        for name, method, path, body in CHANGES:
            print(f"{name:32}{milliseconds(collector, path, method, body):,.0f} ms")
        print(f"{'peak resident memory':32}{collector.peak_mib():.0f} MiB")


def measure_naming(folder, options):
    """A stripped program's real report: without its files, as a backlog when they come, and with them there."""
    release, template = fleet.Release(folder, 1, "-g", "-O2"), folder / "template.json"
    write_template(template)
    with Collector(folder / "data", "--keep-per-group=0") as collector:
        if options.prefill:
            prefill(collector, template, options)
        report = release.report(0) | {"id": "@ID@", "host": {"boot_id": "@HASH@", "name": "@HOST@"}}
        size = template.write_text(json.dumps(report, separators=(",", ":")))
        print(f"{stored(collector):,} stored; each new report has {size:,} bytes")

        def timed(name, work):
            started, cpu = time.monotonic(), cpu_seconds(collector)
            count = work()
            print(f"{name:32}{count / (time.monotonic() - started):,.0f} a second, of {count:,}; "
                  f"{1000 * (cpu_seconds(collector) - cpu) / count:.2f} ms of CPU time for each", flush=True)
            return count

        def wait_for_names(count):
            while not fleet.is_idle(collector) or collector.sql(
                    f"SELECT count(*) FROM builds WHERE id = '{release.id}' AND waiting") != [(0,)]:
                time.sleep(0.1)
            return count

        waiting = timed("stored, with no files", lambda: post_for_a_round(collector, template, 1, options))
        timed("named, once the files come", lambda: fleet.send(collector, release.files) and wait_for_names(waiting))
        more = timed("stored and named", lambda: wait_for_names(post_for_a_round(collector, template, 2, options)))
        (group,) = collector.groups("q=price_of&program=pricing")
        assert group["count"] >= waiting + more


def measure_migration(folder, reports):
    data = released.write_old_database(folder / "data")
    released.multiply_old_database(data, reports // 21)
    started = time.monotonic()
    with Collector(data, "--keep-days=0", "--keep-per-group=0") as collector:
        print(f"{stored(collector):,} of the first release's reports: serving after {time.monotonic() - started:.1f} s")
        while collector.metrics()["inquest_regrouping_crashes"]:
            time.sleep(1)
        print(f"regrouped after {time.monotonic() - started:.0f} s, with {cpu_seconds(collector):.0f} s of CPU time "
              f"and {collector.peak_mib():.0f} MiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=1_000_000, help="each takes about 2 KB of $TMPDIR")
    parser.add_argument("--prefill", type=int, default=0, help="how many of them to copy in by SQL, to save time")
    parser.add_argument("--groups", type=int, default=5000)
    parser.add_argument("--hosts", type=int, default=500)
    parser.add_argument("--connections", type=int, default=128)
    parser.add_argument("--migrate", action="store_true", help="time the upgrade of a database with so many reports")
    parser.add_argument("--naming", action="store_true", help="time the naming of reports, beside the prefilled ones")
    parser.add_argument("--seconds", type=int, default=10, help="of each round of posting")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.migrate:
            measure_migration(Path(folder), options.reports)
        elif options.naming:
            measure_naming(Path(folder), options)
        else:
            measure(Path(folder), options)


if __name__ == "__main__":
    main()
