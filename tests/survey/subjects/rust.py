"""The semver crate, under a small program that parses, matches and prints versions; and the same, stripped."""
from model import Bug, Program, before, on_entry

BUGS = [
    Bug("number-unwrap", "numeric_identifier", "called `Option::unwrap()` on a `None` value", "",
        before("src/parse.rs", "numeric_identifier", "if len > 0 {\n        Ok", "input.find('#').unwrap();")),
    Bug("dot-unwrap", "dot", "called `Option::unwrap()` on a `None` value", "",
        on_entry("src/parse.rs", "dot", "input.find('#').unwrap();")),
    Bug("identifier-index", "identifier", "index out of bounds", "",
        on_entry("src/parse.rs", "identifier", "std::hint::black_box(input.as_bytes()[99]);")),
    Bug("display-panic", "fmt", "cannot print major version 1", "",
        before("src/display.rs", "Display for Comparator", "let op =",
               'panic!("cannot print major version {}", self.major);')),
    Bug("closure-expect", "matches_req", "every comparator has a patch", "",
        on_entry("src/eval.rs", "matches_req", "std::hint::black_box(req.comparators.iter()"
                 '.map(|c| c.patch.expect("every comparator has a patch")).sum::<u64>());')),
    Bug("huge-allocation", "build_identifier", "memory allocation of 1152921504606846976 bytes failed", "",
        on_entry("src/parse.rs", "build_identifier", "std::hint::black_box(Vec::<u8>::with_capacity(1 << 60));")),
]

STRIPPED_BUGS = [
    Bug("exact-assertion", "matches_exact", "assertion `left == right` failed", "",
        on_entry("src/eval.rs", "matches_exact", "assert_eq!(cmp.minor, Some(77));")),
    Bug("greater-unwrap", "matches_greater", "called `Option::unwrap()` on a `None` value", "",
        on_entry("src/eval.rs", "matches_greater", "cmp.patch.unwrap();")),
    Bug("less-unwrap", "matches_less", "called `Option::unwrap()` on a `None` value", "",
        on_entry("src/eval.rs", "matches_less", "cmp.patch.unwrap();")),
    Bug("wildcard-slice", "wildcard", "out of bounds", "",
        on_entry("src/parse.rs", "wildcard", "std::hint::black_box(&input[99..]);")),
]

PROGRAMS = [
    Program("rust", """
        rustc="rustc --edition 2018 --cap-lints allow -g -C panic=abort $RUST_FLAGS"
        $rustc --crate-type rlib --crate-name semver --cfg 'feature="std"' src/lib.rs
        $rustc --extern semver=libsemver.rlib $PROGRAMS/versions.rs
        strip -o versions-stripped versions
        """, "$BUILT/versions", BUGS, package="rust-semver"),
    Program("rust-stripped", "", "$BUILT/versions-stripped", STRIPPED_BUGS, built_by="rust"),
]
