#!/bin/sh
#SBATCH --job-name=onrecord --time=45 --signal=B:TERM@120
# One record as a Slurm job. The signal, two minutes before the limit, lets the node check in the work so far.
#   ONRECORD_PASSWORD=… sbatch --array=1-20 slurm-node.sh https://cluster@hub.example:8443

# SQLite's locks cannot be trusted on a shared file system, so the node's folder is on this machine.
folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
onrecord node "${1:?give the address of the hub}" --once --folder "$folder" &
node=$!
trap 'kill "$node"; wait "$node"; exit' TERM
wait "$node"
