#!/usr/bin/env bash
# Usage: tests/released/record.sh BUILD PACKAGES
# Records this tree's release from a build with the tests, and from a folder with its Debian packages.
set -euo pipefail
build=$(realpath "$1")
packages=$(realpath "$2")
cd "$(dirname "$0")/../.."
version=$("$build/bin/cleat" --version)
folder=$PWD/tests/released/${version#cleat }
mkdir "$folder" "$folder/debian"

cp -r examples/* include/cleat vendors/*.rules.example "$folder"
grep -hE '^(allow|deny|hide|prefer|fallback) +[a-z]+[=<>]' docs/*.md docs/guides/*.md >"$folder/manual.rules"
nm -Dj --defined-only "$build/lib/libOpenCL.so.1" >"$folder/exports.txt"
CLEAT_TEST_RECORD=$folder "$build/testing/real_tests" --gtest_brief=1 --gtest_filter='*EveryFieldOfItsJson*'
sed -i 's/"kernel": ".*"/"kernel": "KERNEL"/; s/"host": ".*"/"host": "HOST"/' "$folder"/*.json

for package in "$packages"/*.deb; do
  [[ $package != *-dbgsym_* ]] || continue
  record=$folder/debian/$(dpkg-deb --field "$package" Package)
  dpkg-deb --field "$package" Version Architecture Multi-Arch Depends Recommends Suggests \
    Provides Conflicts Breaks Replaces >"$record.control"
  dpkg-deb --fsys-tarfile "$package" | tar -t | sed -n 's#^\./\(.*[^/]\)$#\1#p' | LC_ALL=C sort >"$record.files"
done
