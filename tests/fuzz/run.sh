#!/usr/bin/env bash
# Usage: run.sh SECONDS [TARGET...]
# Builds the fuzzer with Clang and runs each target, by default all. It takes its sample binaries
# from ./dev's build, and a DLL from the MinGW build if there is one. Findings go to build/fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=$1
shift
[ $# -gt 0 ] || set -- icd rules settings writer selector cache records binary

cmake -S . -B build/fuzz -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only' -DCLEAT_WARNINGS_AS_ERRORS=ON \
  -DCLEAT_SANITIZE=fuzzer-no-link,address,undefined -DCLEAT_BUILD_FUZZER=ON >/dev/null
cmake --build build/fuzz --target fuzzer
mkdir -p build/fuzz/samples
cp build/testing/helper_with_deep.so build/fuzz/samples
[ ! -f build/win64/testing/helper.dll ] || cp build/win64/testing/helper.dll build/fuzz/samples

for target in "$@"; do
  corpus=build/fuzz/corpus/$target
  mkdir -p "$corpus"
  if ! CLEAT_FUZZ=$target CLEAT_FUZZ_CORPUS=$corpus CLEAT_FUZZ_SAMPLES=build/fuzz/samples CLEAT_FUZZ_SOURCE=. \
    build/fuzz/bin/fuzzer "$corpus" -max_total_time="$seconds" -max_len=32768 -timeout=10 \
    -artifact_prefix="build/fuzz/$target-" 2>"build/fuzz/$target.log"; then
    tail -n 60 "build/fuzz/$target.log"
    exit 1
  fi
  echo "$target: $(tail -n 1 "build/fuzz/$target.log")"
done
