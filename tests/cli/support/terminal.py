"""Runs inquest with a terminal for its standard error."""
import contextlib
import os
import pty
import subprocess
import threading

from .program import INQUEST

ERASE = b"\r\x1b[K"


class Terminal:
    """A test holds the work up until `wait_for` has seen the bar, so nothing depends on timing."""

    def __init__(self):
        self.shown = b""
        self._changed = threading.Condition()

    def wait_for(self, text):
        with self._changed:
            assert self._changed.wait_for(lambda: text in self.shown, timeout=60), self.shown

    def _read_to_hang_up(self, terminal):
        with contextlib.suppress(OSError), open(terminal, "rb", buffering=0) as stream:
            while more := stream.read(4096):
                with self._changed:
                    self.shown += more
                    self._changed.notify_all()

    @contextlib.contextmanager
    def running(self, *arguments):
        terminal, device = pty.openpty()
        reader = threading.Thread(target=self._read_to_hang_up, args=[terminal], daemon=True)
        with subprocess.Popen([INQUEST, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=device) as process:
            os.close(device)
            reader.start()
            yield process
        reader.join(60)

    def run(self, *arguments):
        """Returns the standard output."""
        with self.running(*arguments) as process:
            output = process.communicate()[0]
        assert process.returncode == 0, self.shown
        return output
