#!/usr/bin/env bash
# Usage: iterators.sh ZIG
# In Microsoft's C++ library, the iterators of std::array and std::string_view are no pointers. That
# library cannot be installed here, so this compiles the Windows build with zig's, set to be alike.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=build/iterators
cmake --preset win64 -B $folder -G Ninja -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >/dev/null
compiler=("$1" c++ -target x86_64-windows-gnu -std=c++20 -w -O0 -g0 -c
  -D_LIBCPP_ABI_USE_WRAP_ITER_IN_STD_ARRAY -D_LIBCPP_ABI_USE_WRAP_ITER_IN_STD_STRING_VIEW)

printf '#include <array>\nstd::array<int, 1> list;\nconst auto* first = list.begin();\n' >$folder/mistake.cpp
if "${compiler[@]}" $folder/mistake.cpp -o $folder/unit.obj 2>/dev/null; then
  echo "This zig takes an iterator for a pointer, so it cannot show that mistake" >&2
  exit 1
fi
# The commands are for a shell, so a quote in a definition has a backslash before it.
jq --raw-output '.[] | select(.file | test("\\.c(pp|xx)$"))
  | [.file] + [.command | gsub("\\\\"; "") | scan(" (-[DI]\\S+)")[]] | join("\t")' $folder/compile_commands.json |
  while IFS=$'\t' read -ra unit; do
    "${compiler[@]}" -Isrc -Iinclude -I. -I$folder/generated -isystem $folder/cleat-external "${unit[@]}" -o $folder/unit.obj
  done
