#!/usr/bin/env bash
# Runs clang-tidy on every source file: as Linux builds it, or else as MinGW does. The files of a
# target are checked as one unit, since most of the time goes into the headers that they share.
set -euo pipefail
cd "$(dirname "$0")/.."
tidy=$PWD/build/tidy
options=(-G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCLEAT_UNITY_BUILD=OFF -DCMAKE_BUILD_TYPE=None
  --no-warn-unused-cli)
cmake -S . -B "$tidy/linux" "${options[@]}" >/dev/null
cmake -S . -B "$tidy/fuzzer" "${options[@]}" -DCLEAT_BUILD_FUZZER=ON >/dev/null
cmake -S . -B "$tidy/windows" "${options[@]}" --toolchain cmake/mingw-x86_64.cmake >/dev/null

# Clang does not find the C++ headers of Debian's MinGW by itself.
headers=$(x86_64-w64-mingw32-g++-posix -print-file-name=include)/c++
mingw=" --target=x86_64-w64-mingw32 -isystem $headers -isystem $headers/x86_64-w64-mingw32"
jq --slurp --arg mingw "$mingw" --arg tidy "$tidy" '
  .[0] + .[1] + (.[2] | map(.command += $mingw))
  | map(select(.file | test("\\.c(pp)?$")) | .target = (.command | capture("(?<name>\\w+)\\.dir/").name)
        | .command |= gsub(" -o \\S+| -c \\S+| -fno-keep-inline-dllexport"; ""))
  | unique_by(.file) | group_by([.target, .command]) | sort_by(-length) | to_entries
  | map("\($tidy)/unit\(.key).\(.value[0].file | sub(".*\\."; ""))" as $unit
        | .value[0] + {file: $unit, command: "\(.value[0].command) -c \($unit)", parts: (.value | map(.file))})
  ' "$tidy"/{linux,fuzzer,windows}/compile_commands.json >"$tidy/units.json"
jq 'map({directory, command, file})' "$tidy/units.json" >"$tidy/compile_commands.json"
jq --raw-output '.[] | [.file] + .parts | @tsv' "$tidy/units.json" | while IFS=$'\t' read -ra unit; do
  printf '#include "%s"  // NOLINT(bugprone-suspicious-include)\n' "${unit[@]:1}" >"${unit[0]}"
done

# No file may go unchecked, but for the copies of earlier releases.
diff <(find "$PWD"/{examples,loader,src,tests} -name '*.c' -o -name '*.cpp' | grep -v /tests/released/ | sort) \
  <(jq --raw-output '.[].parts[]' "$tidy/units.json" | sort)
jq --raw-output '.[].file' "$tidy/units.json" |
  xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy --quiet -p "$tidy" 2>&1 |
  { grep -vE '^[0-9]+ warnings? generated' || true; }
