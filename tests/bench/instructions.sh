#!/usr/bin/env bash
# Usage: instructions.sh BUILD
# Prints the instructions that each loader runs for one call, counted by callgrind: the
# difference between 1,000 and 2,000 calls, in the loader's own code.
set -euo pipefail
build=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export OCL_ICD_VENDORS=$build/bench/null_driver.so CLEAT_PROBE=off

# Usage: count FUNCTION CALLS [VARIABLE=VALUE...]
count() {
  env "${@:3}" valgrind --quiet --tool=callgrind --toggle-collect="$1" \
    --callgrind-out-file="$scratch/out" "$build/bench/probe" calls "$2"
  callgrind_annotate --threshold=100 "$scratch/out" |
    awk '/libOpenCL/ && $1 ~ /^[0-9,]+$/ { gsub(",", "", $1); sum += $1 } END { print sum + 0 }'
}

per_call() { echo $((($(count "$1" 2000 "${@:2}") - $(count "$1" 1000 "${@:2}") + 500) / 1000)); }

row='%-24s %8s %8s %14s %28s\n'
# shellcheck disable=SC2059
printf "$row" instructions ocl-icd Cleat 'Cleat, ICD 2.0' 'ICD 2.0 with two platforms'
for name in clSetKernelArg clEnqueueNDRangeKernel; do
  cleat=LD_LIBRARY_PATH=$build/lib
  # shellcheck disable=SC2059
  printf "$row" $name "$(per_call $name LD_LIBRARY_PATH=)" "$(per_call $name "$cleat")" \
    "$(per_call $name "$cleat" NULL_DRIVER_ICD2=1)" "$(per_call $name "$cleat" NULL_DRIVER_ICD2=2)"
done
