#!/usr/bin/env bash
# Usage: run.sh BUILD PLAIN_BUILD
# Compares Cleat with the system's ocl-icd. docs/performance.md explains each figure.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
plain=$(realpath "$2")
probe=$build/bench/probe
system=/usr/lib/$(cc -print-multiarch)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CLEAT_CACHE_DIR=$scratch/cache XDG_CONFIG_HOME=$scratch/config
# Both loaders are found the same way, so that neither pays more for the search.
mkdir cleat plain ocl-icd
cp "$plain/lib/libOpenCL.so.1" plain
cp "$build/lib/libOpenCL.so.1" cleat
cp "$system/libOpenCL.so.1" ocl-icd

# Usage: null_drivers COUNT. Makes the vendors folder nullCOUNT.
null_drivers() {
  mkdir "null$1"
  for index in $(seq "$1"); do
    cp "$build/bench/null_driver.so" "null$1/$index.so"
    echo "$scratch/null$1/$index.so" >"null$1/$index.icd"
  done
}

median() { sort -n | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }

"$here/instructions.sh" "$build"

echo
echo "nanoseconds a call (CPU time, the median of 9)"
null_drivers 2
OCL_ICD_VENDORS=null2 "$build/bench/calls_bench" cleat/libOpenCL.so.1 ocl-icd/libOpenCL.so.1 \
  --benchmark_min_time=0.05 --benchmark_repetitions=9 --benchmark_enable_random_interleaving=true \
  --benchmark_format=csv 2>/dev/null |
  awk -F, '/_median"/ {
      gsub(/"|_median/, "", $1); split($1, part, "/")
      row = part[1] " " part[3] " " part[4]; rows[row]; time[row, part[2]] = $4 / 2
    }
    END { for (row in rows) printf "%-48s ocl-icd %5.2f  Cleat %5.2f  %+5.2f\n", row,
      time[row, "ocl-icd"], time[row, "cleat"], time[row, "cleat"] - time[row, "ocl-icd"] }' | sort

echo
echo "nanoseconds a call under --trace (CPU time, the median of 9)"
cp cleat/libOpenCL.so.1 traced.so
OCL_ICD_VENDORS=null2 "$build/bench/trace_bench" cleat/libOpenCL.so.1 ./traced.so "$build/lib/cleat-run/libcleat-trace.so" \
  --benchmark_min_time=0.05 --benchmark_repetitions=9 --benchmark_enable_random_interleaving=true \
  --benchmark_format=csv 2>/dev/null |
  awk -F, '/_median"/ { gsub(/"|_median/, "", $1); printf "%-48s %6.1f\n", $1, $4 }' | sort

echo
echo "listing devices as a whole process (ms, the median of runs in turn)"
mkdir debian pocl
echo libpocl.so.2 | tee pocl/pocl.icd >debian/pocl.icd
echo libMesaOpenCL.so.1 >debian/mesa.icd
echo libRusticlOpenCL.so.1 >debian/rusticl.icd
echo "$system/intel-opencl/libigdrcl.so" >debian/intel.icd
env="env"
# Usage: compare LABEL RUNS VARIABLES CLEAT'S_FURTHER_VARIABLES [HYPERFINE OPTION...]
compare() {
  for _ in $(seq "$2"); do
    hyperfine --shell=none --style=none --runs 1 --export-csv times.csv "${@:5}" \
      "$env LD_LIBRARY_PATH=$scratch/ocl-icd $3 $probe devices" \
      "$env LD_LIBRARY_PATH=$scratch/cleat $3 $4 $probe ${task:-devices}" 2>/dev/null
    awk -F, 'NR > 1 { printf "%f ", 1000 * $4 } END { print "" }' times.csv
  done >rounds
  # A ratio for each round, as the machine's speed drifts between rounds.
  printf '%-48s ocl-icd %6.1f  Cleat %6.1f  %.3fx\n' "$1" "$(cut -d' ' -f1 rounds | median)" \
    "$(cut -d' ' -f2 rounds | median)" "$(awk '{ print $2 / $1 }' rounds | median)"
}
compare "Debian's four drivers, warm" 200 OCL_ICD_VENDORS=debian ""
task=choose compare "Debian's four drivers, warm; Cleat chooses" 100 OCL_ICD_VENDORS=debian ""
compare "Debian's four drivers, cold" 100 OCL_ICD_VENDORS=debian "" --prepare "rm -rf $CLEAT_CACHE_DIR"
compare "Debian's four drivers, on-crash, first start" 100 OCL_ICD_VENDORS=debian CLEAT_PROBE=on-crash \
  --prepare "rm -rf $CLEAT_CACHE_DIR"
compare "Debian's four drivers, plain build" 100 OCL_ICD_VENDORS=debian "LD_LIBRARY_PATH=$scratch/plain"
# A login empties the runtime folder, and what is in the home is two days old.
mkdir -p home/.cache/cleat run
chmod 700 home/.cache/cleat
login="-u CLEAT_CACHE_DIR HOME=$scratch/home XDG_CACHE_HOME= XDG_RUNTIME_DIR=$scratch/run"
env="$env $login" compare "Debian's four drivers, new login, two days later" 200 OCL_ICD_VENDORS=debian "" \
  --prepare "sh -c 'rm -rf run/cleat && find home -exec touch -d -2days {} +'"
compare "PoCL alone, warm" 300 OCL_ICD_VENDORS=pocl ""
cp "$build/testing/fake_driver.so" crashing.so
printf 'fault=segfault\nfault_in=device_ids\nno_journal=1\n' >crashing.so-conf
compare "PoCL, warm; Cleat also has a crashing driver" 50 OCL_ICD_VENDORS=pocl "OCL_ICD_FILENAMES=$scratch/crashing.so"
with_llvm="OCL_ICD_VENDORS=pocl LD_PRELOAD=libLLVM-14.so.1"
compare "PoCL in a program with LLVM 14, warm" 50 "$with_llvm" ""
compare "PoCL in a program with LLVM 14, cold" 7 "$with_llvm" "" --prepare "rm -rf $CLEAT_CACHE_DIR"
null_drivers 10
compare "2,560 platforms of 10 null drivers, warm" 50 "OCL_ICD_VENDORS=null10 NULL_DRIVER_MANY=1" ""

# Usage: peak LOADER
peak() {
  for _ in $(seq 9); do
    LD_LIBRARY_PATH=$scratch/$1 OCL_ICD_VENDORS=debian "$probe" peak
  done | median
}
echo "peak resident KiB with Debian's four drivers, warm: ocl-icd $(peak ocl-icd), Cleat $(peak cleat)"

echo
echo "the loader's own work, less a plain dlopen of the same null drivers (the median of 31)"
printf '%8s %10s %10s %10s %12s\n' drivers 'cold us' 'warm us' 'heap KiB' 'library KiB'
# Usage: column NUMBER ARGUMENT...
column() { for _ in $(seq 31); do "$probe" "${@:2}" | cut -d' ' -f"$1"; done | median; }
export LD_LIBRARY_PATH=$scratch/cleat
for count in 4 20 200; do
  null_drivers $count
  export OCL_ICD_VENDORS=null$count
  by_hand=(dlopen "$scratch/null$count"/*.so)
  printf '%8s %10s %10s %10s %12s\n' $count \
    $(($(CLEAT_PROBE=always column 1 start) - $(column 1 "${by_hand[@]}"))) \
    $(($(column 1 start) - $(column 1 "${by_hand[@]}"))) \
    $((($(column 2 start) - $(column 2 "${by_hand[@]}")) / 1024)) "$(column 3 start)"
done
