#!/usr/bin/env bash
# usage: disk_cache.sh PROGRAM
# Runs cached_kernels on a GPU with its cache in each state. Without a GPU it exits with 77.
set -euo pipefail
program=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset SINTER_DEVICE SINTER_CACHE_DIR
export XDG_CACHE_HOME=$scratch

expect() {
  local said
  said=$("$program")
  [[ $said == cpu* ]] && exit 77
  [[ $said =~ $1 ]] || { echo "expected \"$1\", but got \"$said\"" && exit 1; }
}

SINTER_CACHE_DIR=off expect 'compiled 2 read 0'
[[ ! -e $scratch/sinter ]]

processes=()
for _ in {1..16}; do
  expect 'compiled . read .' &
  processes+=($!)
done
for process in "${processes[@]}"; do wait "$process"; done
expect 'compiled 0 read 2'

entries=("$scratch"/sinter/kernels/*)
truncate --size=-100 "${entries[0]}"
expect 'compiled 1 read 1'
expect 'compiled 0 read 2'
SINTER_CACHE_DIR=/dev/null/nowhere expect 'compiled 2 read 0'
