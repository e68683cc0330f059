#!/usr/bin/env bash
# Usage: debian.sh FOLDER [OPTION OF dpkg-buildpackage...]
# Builds the Debian packages into FOLDER, from a copy of the working tree, committed or not.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
rm -rf "$1"
mkdir -p "$1/cleat"
cd "$1/cleat"
git -C "$root" -c safe.directory='*' ls-files -zco --exclude-standard |
  tar -C "$root" --null --ignore-failed-read -T - -cf - | tar -xf -
dpkg-buildpackage --no-sign "${@:2}" >../log 2>&1 || { tail -50 ../log && false; }
