#!/usr/bin/env bash
# Runs clang-tidy on every source file: as Linux builds it, or else as MinGW does.
set -euo pipefail
cd "$(dirname "$0")/.."
options=(-G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCLEAT_UNITY_BUILD=OFF -DCMAKE_BUILD_TYPE=None)
cmake -S . -B build/tidy/linux "${options[@]}" >/dev/null
cmake -S . -B build/tidy/fuzzer "${options[@]}" -DCLEAT_BUILD_FUZZER=ON >/dev/null
cmake -S . -B build/tidy/windows "${options[@]}" --toolchain cmake/mingw-x86_64.cmake >/dev/null

# Clang does not find the C++ headers of Debian's MinGW by itself.
mingw_headers=$(x86_64-w64-mingw32-g++-posix -print-file-name=include)/c++
jq --arg more " --target=x86_64-w64-mingw32 -isystem $mingw_headers -isystem $mingw_headers/x86_64-w64-mingw32" \
  'map(.command += $more)' build/tidy/windows/compile_commands.json >build/tidy/windows.json
# Each file once, however many targets use it.
jq --slurp 'add | unique_by(.file)' build/tidy/{linux,fuzzer}/compile_commands.json build/tidy/windows.json \
  >build/tidy/compile_commands.json

if [ $# -eq 0 ]; then
  mapfile -t files < <(find examples loader src tests -name '*.c' -o -name '*.cpp')
  set -- "${files[@]}"
fi
printf '%s\n' "$@" | xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p build/tidy 2>&1 |
  { grep -vE '^[0-9]+ warnings? generated' || true; }
