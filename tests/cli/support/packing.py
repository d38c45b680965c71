"""The ways in which cores are stored."""
import base64
import subprocess
import zlib

from .live import need

COMPRESSORS = ["zstd", "xz", "lz4", "gzip", "bzip2"]


def compress(tool, data, *options):
    if tool == "zlib":
        return zlib.compress(data)
    need(tool)
    return subprocess.run([tool, "-c", *(options or ["-1"])], input=data, capture_output=True, check=True).stdout


def apport(packed, line_size=1000):
    """A crash file around a compressed core. As in Apport's own, each line is padded by itself."""
    cuts = [0, 10, *range(10 + line_size, len(packed), line_size), len(packed)]
    lines = b"".join(b" " + base64.b64encode(packed[start:end]) + b"\n" for start, end in zip(cuts, cuts[1:]))
    return (b"ProblemType: Crash\nArchitecture: amd64\nExecutablePath: /opt/fixtures/threads\n"
            b"ProcStatus:\n Name:\tthreads\n CoreDump: base64\nSignal: 11\n"
            b"CoreDump: base64\n" + lines + b"Title: threads crashed with SIGSEGV\n")
