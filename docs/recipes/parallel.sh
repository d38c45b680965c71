#!/bin/sh
# Usage: parallel.sh SHARDS WORK_DIR BATCH_ARGUMENT...
#
# Runs `inquest batch` in shards through GNU parallel, then merges them into WORK_DIR/all.json. To use
# other machines, name them in PARALLEL, as in PARALLEL='--sshlogin 1/one,1/two --workdir .'; each must
# see the cores, and WORK_DIR, at the same paths. A second run does only what is left.
set -eu

shards=$1 work=$2
shift 2
mkdir -p "$work/shards-of-$shards"
seq "$shards" | parallel --quote --halt soon,fail=1 \
    inquest batch --shard "{}/$shards" --out "$work/reports" --json -o "$work/shards-of-$shards/{}.json" "$@"
inquest batch --json -o "$work/all.json" "$work/shards-of-$shards"
inquest batch "$work/all.json"
