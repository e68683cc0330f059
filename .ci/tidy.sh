#!/usr/bin/env bash
# Usage: tidy.sh [FILE...]
# Runs clang-tidy on those files, or on every source file: as Linux builds it, or else as MinGW does.
# The files of a target are checked as one unit, since most of the time goes into the headers that
# they share. A header is checked through a source file that includes it.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/packages.sh
tidy=$PWD/build/tidy

# Usage: find_code [FIND TEST...]. It leaves out the copies of earlier releases.
find_code() { find examples include src tests trace -path 'tests/released/[0-9]*' -prune -o -type f "$@" -print; }

# Prints the nearest source file that includes the header, one of Linux's if there is a choice.
source_for() {
  local headers=("$1") at=0 spelt includers file
  while [ $at -lt ${#headers[@]} ]; do
    spelt=$(sed -E 's#^(include|src|tests)/##' <<<"${headers[at]}")
    at=$((at + 1))
    includers=$(find_code | sort | xargs -d '\n' grep -lF -e "#include \"$spelt\"" -e "#include <$spelt>" || true)
    for file in $(grep -v windows <<<"$includers") $includers; do
      case $file in
        *.c | *.cpp) echo "$file" && return ;;
        *) [[ " ${headers[*]} " == *" $file "* ]] || headers+=("$file") ;;
      esac
    done
  done
  echo "No source file includes $1, so it cannot be checked" >&2
  return 1
}

mkdir -p "$tidy"
if [ $# -eq 0 ]; then find_code \( -name '*.c' -o -name '*.cpp' \); fi >"$tidy/wanted"
for file in "$@"; do
  case $file in *.c | *.cpp) echo "$file" ;; *) source_for "$file" ;; esac
done >>"$tidy/wanted"

commands=()
# Usage: configure NAME [CMAKE OPTION...]
configure() {
  cmake -S . -B "$tidy/$1" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCLEAT_UNITY_BUILD=OFF \
    -DCMAKE_BUILD_TYPE=None --no-warn-unused-cli "${@:2}" >/dev/null
  commands+=("$tidy/$1/compile_commands.json")
}

# The wanted files that no build so far compiles.
unbuilt() {
  jq --slurp --raw-output --rawfile wanted "$tidy/wanted" --arg root "$PWD/" \
    '($wanted | split("\n")) - [""] - [add[].file | ltrimstr($root)] | .[]' "${commands[@]}"
}

mingw=
configure linux
[ -z "$(unbuilt)" ] || configure fuzzer -DCLEAT_BUILD_FUZZER=ON
if [ -n "$(unbuilt)" ]; then
  require_packages g++-mingw-w64-x86-64-posix
  configure windows --toolchain cmake/mingw-x86_64.cmake
  # Clang does not find the C++ headers of Debian's MinGW by itself.
  standard=$(x86_64-w64-mingw32-g++-posix -print-file-name=include)/c++
  mingw=" --target=x86_64-w64-mingw32 -isystem $standard -isystem $standard/x86_64-w64-mingw32"
fi
if [ -n "$(unbuilt)" ]; then
  printf 'No build compiles these files, so they cannot be checked:\n%s\n' "$(unbuilt)" >&2
  exit 1
fi

jq --slurp --arg mingw "$mingw" --arg tidy "$tidy" --rawfile wanted "$tidy/wanted" --arg root "$PWD/" '
  .[0] + .[1] + (.[2] // [] | map(.command += $mingw))
  | map(select(.file | ltrimstr($root) | IN($wanted | split("\n")[]))
        | .target = (.command | capture("(?<name>\\w+)\\.dir/").name)
        | .command |= gsub(" -o \\S+| -c \\S+| -fno-keep-inline-dllexport| -fconserve-stack"; ""))
  | unique_by(.file) | group_by([.target, .command]) | sort_by(-length) | to_entries
  | map("\($tidy)/unit\(.key).\(.value[0].file | sub(".*\\."; ""))" as $unit
        | .value[0] + {file: $unit, command: "\(.value[0].command) -c \($unit)", parts: (.value | map(.file))})
  ' "${commands[@]}" >"$tidy/units.json"
jq 'map({directory, command, file})' "$tidy/units.json" >"$tidy/compile_commands.json"
jq --raw-output '.[] | [.file] + .parts | @tsv' "$tidy/units.json" | while IFS=$'\t' read -ra unit; do
  printf '#include "%s"  // NOLINT(bugprone-suspicious-include)\n' "${unit[@]:1}" >"${unit[0]}"
done

jq --raw-output '.[].file' "$tidy/units.json" |
  xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy --quiet -p "$tidy" 2>&1 |
  { grep -vE '^[0-9]+ warnings? generated' || true; }
