#!/usr/bin/env bash
# Usage: piglit.sh FOLDER
# Unpacks piglit's OpenCL API tests into FOLDER/bin and FOLDER/lib. The whole package would take 2 GB.
set -euo pipefail
folder=$1
[ ! -d "$folder" ] || exit 0
mkdir -p "$(dirname "$folder")"
scratch=$(mktemp -d "$folder.XXXXXX")
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
apt-get update -qq
apt-get download -qq -o APT::Sandbox::User=root piglit
dpkg-deb --fsys-tarfile piglit_*.deb |
  tar -x --strip-components=4 --wildcards '*/piglit/bin/cl-api-*' '*/piglit/lib/libpiglitutil*'
mv piglit "$folder"
