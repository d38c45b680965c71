"""The JDK under test: the one that TEST_JAVA names the `java` of, or else the machine's."""
import functools
import os
import re
import shutil
from pathlib import Path

from support import live

JAVA_NAME = os.environ.get("TEST_JAVA", "java")
# These keep cores small.
SMALL = ["-Xss512k", "-XX:ReservedCodeCacheSize=16m", "-XX:CompressedClassSpaceSize=16m", "-XX:+UseSerialGC",
         "-XX:-UsePerfData"]


def java():
    found = shutil.which(JAVA_NAME)
    if not found:
        live.lacking("java")
    return Path(found).resolve()


@functools.cache
def java_version():
    release = live.run("sh", "-c", '"$0" -version 2>&1', java())
    return int(re.search(r'version "(?:1\.)?(\d+)', release)[1])


def javac():
    """Java 8 has a second `java`, in jre/bin."""
    return next((path for folder in java().parents if (path := folder / "bin/javac").exists()), "javac")


def compile_java(source, folder):
    live.run(javac(), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-nowarn", "-d", folder, source)


def build_jni(source, output, *flags, compiler="gcc"):
    include = Path(javac()).parents[1] / "include"
    return live.build(source, output, "-O2", "-shared", "-fPIC", f"-I{include}", f"-I{include}/linux", *flags,
                      compiler=compiler)
