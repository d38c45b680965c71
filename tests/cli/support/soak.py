"""Reports go through uploaders and a collector that are killed at random, over a link that fails at random."""
import collections
import http.client
import random
import subprocess
import time

from . import samples
from .collector import Collector
from .mock_server import CUT, MockServer
from .program import INQUEST

GROUPS = 7
FILES_AT_ONCE = 50


class Soak:
    def __init__(self, folder, total, seed, fault_rate, kill_interval):
        self.folder, self.total, self.fault_rate, self.kill_interval = folder, total, fault_rate, kill_interval
        self.link_chance, self.kill_chance = random.Random(seed), random.Random(seed + 1)
        self.collector = Collector(folder / "data")
        self.events = collections.Counter()
        self.spool = folder / "spool"

    def relay(self, request):
        """Stands between the uploaders and the collector."""
        fault = None
        if self.link_chance.random() < self.fault_rate:
            fault = self.link_chance.choice(
                ["429", "500", "cut before storing", "cut after storing", "500 after storing"])
            self.events[fault] += 1
        if fault in ("429", "500"):
            return int(fault)
        if fault == "cut before storing":
            return CUT
        try:
            reply = self.collector.post(request.body)
        except (OSError, http.client.HTTPException):
            return CUT
        self.events["repeats recognised"] += reply.status == 200
        return {None: reply.status, "cut after storing": CUT, "500 after storing": 500}[fault]

    def spooled_or_stored(self):
        # In this order: a report leaves the spool only after it is stored.
        waiting = {path.name.split("-")[1] for path in self.spool.glob("*/*.json")}
        return waiting | {row[0] for row in self.collector.sql("SELECT lower(hex(id)) FROM occurrences")}

    def start_uploader(self, url, files):
        return subprocess.Popen([INQUEST, "upload", "--to", url, "--spool", self.spool, "--retry-for=60", *files],
                                stderr=subprocess.DEVNULL)

    def cause_trouble(self, uploaders):
        time.sleep(self.kill_chance.uniform(0, 2 * self.kill_interval))
        if self.kill_chance.random() < 0.5:
            self.collector.kill()
            self.collector.start()
            self.events["collector killed"] += 1
        victim = self.kill_chance.choice(uploaders)
        if victim.poll() is None:
            victim.kill()
            victim.wait()
            self.events["uploader killed"] += 1

    def deliver_all(self, url, uploader_count):
        """A file is offered until it has once been seen in the spool or beyond, and never again: from then on, to
        lose it is to fail."""
        unoffered = collections.deque(
            samples.save(self.folder, samples.sample(number, number % GROUPS))[0] for number in range(self.total))
        running = {}
        try:
            while unoffered or running or any(self.spool.glob("*/*.json")):
                while len(running) < uploader_count:
                    files = [unoffered.popleft() for _ in range(min(FILES_AT_ONCE, len(unoffered)))]
                    running[self.start_uploader(url, files)] = files
                self.cause_trouble(list(running))
                ended = [uploader for uploader in running if uploader.poll() is not None]
                safe = self.spooled_or_stored()
                for uploader in ended:
                    missing = [path for path in running.pop(uploader) if path.stem not in safe]
                    assert uploader.returncode == -9 or (uploader.returncode == 0 and not missing)
                    unoffered.extend(missing)
        finally:
            for uploader in running:
                uploader.kill()
                uploader.wait()

    def check(self):
        collector = self.collector
        expected = collections.Counter(number % GROUPS for number in range(self.total))
        assert dict(collector.counts()) == expected
        assert collector.metrics()["inquest_stored_reports"] == self.total
        for number in range(self.total):
            stored = collector.get(f"/api/v1/reports/{samples.report_id(number)}").json
            assert stored["id"] == samples.report_id(number) and stored["threads"]
        assert collector.sql("PRAGMA integrity_check") == [("ok",)]
        assert not list(self.spool.glob("**/*.json"))

    def run(self, uploader_count):
        """Returns how often each thing went wrong on the way."""
        with self.collector, MockServer(self.relay, record=False) as link:
            self.deliver_all(link.url, uploader_count)
            self.check()
        return self.events
