#!/bin/sh
# Usage: slurm.sh SHARDS WORK_DIR BATCH_ARGUMENT...
#
# Runs `inquest batch` as a Slurm job array, waits for it, then merges the shards into
# WORK_DIR/all.json. Every node must see the cores, and WORK_DIR, at the same paths. Choose a partition
# and the like through sbatch's variables, such as SBATCH_PARTITION. A second run does only what is left.
set -eu

shards=$1 work=$2
shift 2
rm -rf "$work/shards-of-$shards"
mkdir -p "$work/shards-of-$shards" "$work/logs"
cat >"$work/task.sh" <<'END'
#!/bin/sh
shards=$1 work=$2
shift 2
exec inquest batch --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "$SLURM_CPUS_ON_NODE" --out "$work/reports" \
    --json -o "$work/shards-of-$shards/$SLURM_ARRAY_TASK_ID.json" "$@"
END
sbatch --wait --job-name inquest --array "1-$shards" --output "$work/logs/%a.log" "$work/task.sh" "$shards" "$work" "$@" ||
    true
# A shard exits with 1 if it could not read a core. The merge says so again, and names a shard that died.
set --
for shard in $(seq "$shards"); do
    set -- "$@" "$work/shards-of-$shards/$shard.json"
done
rm -f "$work/all.json"
inquest batch --json -o "$work/all.json" "$@" || true
inquest batch "$work/all.json"
