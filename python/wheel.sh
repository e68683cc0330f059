#!/usr/bin/env bash
# Usage: python/wheel.sh BUILD [CMAKE OPTION...]
# Makes the portable build in BUILD, and from it a manylinux wheel in BUILD/wheel. Needs micromamba.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
source "$root/.ci/packages.sh"
"$root/cmake/portable.sh" "$@" >/dev/null
build=$(realpath "$1")
install_from_conda auditwheel auditwheel patchelf wheel scikit-build-core pip
PATH=$conda_folder/auditwheel/bin:$PATH

rm -rf "$build/wheel" "$build/untagged-wheel"
pip wheel --quiet --no-build-isolation --no-index --config-settings "build-dir=$build" \
  --wheel-dir "$build/untagged-wheel" "$root"
# It checks the wheel and gives it its tag. The loader that the wheel needs is the one that it holds.
auditwheel repair --plat manylinux_2_17_x86_64 --only-plat --exclude libOpenCL.so.1 \
  --wheel-dir "$build/wheel" "$build"/untagged-wheel/*.whl
