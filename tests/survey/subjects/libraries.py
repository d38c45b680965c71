"""Small programs of our own, in programs/, on libraries and runtimes that no quickly built program uses."""
from model import Bug, Program

RUN = "$BUILT/program $SURVEY_BUG"


def cxx(name, source, flags, bugs):
    return Program(name, f"$CXX -std=c++17 $FLAGS -w -fPIC -o program $PROGRAMS/{source} {flags}", RUN, bugs)


PROGRAMS = [
    cxx("glog", "glog_ledger.cc", "-lglog", [
        Bug("overdraft", "withdraw", "Check failed: amount <= balance"),
        Bug("negative-deposit", "deposit", "Check failed: amount > 0"),
        Bug("unknown-account", "find", "no account named carol"),
        Bug("null-journal", "audit", "Must be non NULL"),
        Bug("fault-under-handler", "close"),
    ]),
    cxx("abseil", "abseil_settings.cc", "$(pkg-config --libs absl_statusor absl_synchronization absl_flat_hash_map "
        "absl_failure_signal_handler)", [
            Bug("bad-port", "port", "not a number: http"),
            Bug("missing-key", "lookup", "raw_hash_map<>::at"),
            Bug("lock-not-held", "store", "thread should hold write lock"),
            Bug("raw-check", "reload", "settings were never loaded"),
        ]),
    cxx("qt", "qt_playlist.cc", "$(pkg-config --cflags --libs Qt5Core)", [
        Bug("index", "titleAt", "index out of range"),
        Bug("assertion", "setVolume", "percent <= 100"),
        Bug("fatal", "load", "cannot open playlist missing.m3u"),
        Bug("fatal-in-slot", "advance", "played past the end"),
    ]),
    cxx("boost", "boost_inventory.cc", "", [
        Bug("empty-optional", "cheapest", "is_initialized()"),
        Bug("null-pointer", "restock", "px != 0"),
        Bug("bad-cast", "parse_count", "bad lexical cast"),
        Bug("thrown", "remove", "not enough bolts"),
    ]),
    # Debian cannot install libc++'s headers beside glog's, so they are only unpacked.
    Program("libc++abi", """
        version=$(clang++ -dumpversion | cut -d. -f1)
        apt-get download -qq libc++-$version-dev libc++abi-$version-dev
        for package in *.deb; do dpkg -x $package .; done
        llvm=$PWD/usr/lib/llvm-$version
        clang++ $FLAGS -nostdinc++ -nostdlib++ -isystem $llvm/include/c++/v1 -o program $PROGRAMS/libcxx_shapes.cc \\
            $llvm/lib/libc++.a $llvm/lib/libc++abi.a
        """, RUN, [
        Bug("thrown", "scale", "negative factor"),
        Bug("out-of-range", "corner", "out_of_range"),
        Bug("pure-virtual", "describe", "ure virtual"),
    ]),
    cxx("openmp", "openmp_grid.cc", "-fopenmp", [
        Bug("null-in-loop", "smooth"),
        Bug("assertion-in-callee", "weight", "cell >= 0"),
        Bug("fault-in-task", "accumulate"),
    ]),
    Program("fortran", "gfortran $FLAGS -fcheck=bounds -ffpe-trap=zero -o program $PROGRAMS/heat.f90", RUN, [
        Bug("null-pointer", "relax"),
        Bug("divide", "normalise"),
        Bug("abort", "check_energy"),
        Bug("integer-divide", "cells_per_rank"),
    ]),
    Program("zig", "${ZIG:-zig} build-exe -O $ZIG_MODE --cache-dir cache --name program $PROGRAMS/tokens.zig", RUN, [
        Bug("index", "peek", "index out of bounds"),
        Bug("overflow", "addDigit", "integer overflow"),
        Bug("null", "closing", "attempt to use null value"),
        Bug("panic", "expect", "expected 41, found 55"),
        Bug("fault", "remember"),
    ]),
    # The runtime catches what main throws and exits, unless it is told not to.
    Program("d", "$DC $PROGRAMS/queue.d $(case $DC in gdc*) echo -o program;; *) echo -of=program;; esac)",
            RUN + " --DRT-trapExceptions=0", [
                Bug("null", "append"),
                Bug("range", "at", "out of bounds"),
                Bug("assertion", "pop", "the queue is empty"),
                Bug("thrown", "reserve", "no room for 5000 jobs"),
            ]),
]
