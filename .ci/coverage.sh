#!/usr/bin/env bash
# Usage: coverage.sh BUILD, for a build of the coverage preset. Prints the share of lines that the
# tests run in each part, and fails unless the unit tests alone take every branch of the policy.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1

# Counting writes files, makes system calls, and changes the code and its use of the stack.
disturbed='^Confined.(AfterStartUp|UnderItsOwnFilter|ARelativeVendorsFolder)|SmallestStack|small_stack'
disturbed+='|^PlainBuild.It(Imports|Starts)|^Library.It(IsHardened|sHotPath)'
# This one wants silence from another user, who cannot write the counts.
disturbed+='|^RootsCheck.AFileThatIsDamaged'
# These start a process for each allocation, and so run out of time when each must write its counts.
disturbed+='|OutOfMemory.AtAnyAllocation'

run_tests() {
  ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$(nproc)" "$@" |
    grep -vE '^ *Start +[0-9]+:| Passed +[0-9.]+ sec$'
}

find "$build" -name '*.gcda' -delete
run_tests -L unit_tests
echo "=== branches of the policy that the unit tests take"
# The compiler adds branches of its own, for exceptions and for the end of a scope.
gcovr "$build" --filter src/guard/policy --branches --exclude-throw-branches --exclude-unreachable-branches \
  --fail-under-branch 100

run_tests -LE unit_tests -E "$disturbed"
gcovr "$build" --filter src --filter trace --txt "$build/lines.txt" --json-summary "$build/lines.json"
echo "=== lines that run, and lines in all. $build/lines.txt names the others"
jq --raw-output '
  .files | map(.part = (.filename | ltrimstr("src/") | split("/")[0])) | . + map(.part = "total")
  | group_by(.part)[] | (map(.line_covered) | add) as $run | (map(.line_total) | add) as $all
  | [.[0].part, $run, $all, "\(1000 * $run / $all | round / 10)%"] | @tsv' "$build/lines.json"
