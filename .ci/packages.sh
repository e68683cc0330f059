# shellcheck shell=bash disable=SC2034
# What ./dev and .ci/run install, and how.

build_packages=(g++ cmake ninja-build opencl-c-headers libcli11-dev pocl-opencl-icd clinfo)
test_packages=(libgtest-dev libgmock-dev nlohmann-json3-dev opencl-clhpp-headers ocl-icd-libopencl1
  mesa-opencl-icd intel-opencl-icd oclgrind libtbb12 python3-pyopencl clblast-tests clfft-client
  clpeak libllvm14 libjemalloc2 openmpi-bin default-jdk-headless patchelf valgrind make bsdutils util-linux
  gdb strace btrfs-progs libopenblas0-pthread libtcmalloc-minimal4)
# ./dev check runs on fake drivers, and so needs no real one.
check_packages=(g++ cmake ninja-build opencl-c-headers libcli11-dev libgtest-dev libgmock-dev nlohmann-json3-dev
  opencl-clhpp-headers ocl-icd-libopencl1 patchelf make bsdutils util-linux git clang-format clang-tidy shellcheck jq)

conda_folder=${CLEAT_DEPS:-$HOME/.cache/cleat-deps}

# Prints those of the packages that are not installed, one a line.
missing_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  local package
  for package in "$@"; do
    # These two are often installed by other means.
    case $package in cmake | ninja-build) ! command -v "${package%-build}" >/dev/null || continue ;; esac
    [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | sort -u)" = installed ] ||
      echo "$package"
  done
}

require_packages() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Some packages are missing. Install them with: sudo apt install ${missing[*]}" >&2
  return 1
}

install_packages() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Usage: install_from_conda FOLDER PACKAGE...
install_from_conda() {
  local folder=$conda_folder/$1
  [ "$(cat "$folder/.installed" 2>/dev/null)" != "${*:2}" ] || return 0
  echo "Installing ${*:2} from conda-forge into $folder"
  rm -rf "$folder"
  micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${@:2}"
  echo "${*:2}" >"$folder/.installed"
}
