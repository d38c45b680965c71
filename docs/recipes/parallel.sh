#!/bin/sh
# Usage: parallel.sh SHARDS WORK_DIR BATCH_ARGUMENT...
#
# Runs `inquest batch` in shards through GNU parallel, then merges them into WORK_DIR/all.json. To use
# other machines, name them in PARALLEL, as in PARALLEL='--sshlogin 1/one,1/two --workdir .'; each must
# see the cores, and WORK_DIR, at the same paths. A second run does only what is left.
set -eu

shards=$1 work=$2
shift 2
rm -rf "$work/shards-of-$shards"
mkdir -p "$work/shards-of-$shards"
seq "$shards" | parallel --quote \
    inquest batch --shard "{}/$shards" --out "$work/reports" --json -o "$work/shards-of-$shards/{}.json" "$@" ||
    true
# A shard exits with 1 if it could not read a core. The merge says so again, and names a shard that died.
set --
for shard in $(seq "$shards"); do
    set -- "$@" "$work/shards-of-$shards/$shard.json"
done
rm -f "$work/all.json"
inquest batch --json -o "$work/all.json" "$@" || true
inquest batch "$work/all.json"
