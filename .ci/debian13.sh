#!/usr/bin/env bash
# Usage: debian13.sh ROOT [COMMAND...]
# Makes a Debian 13 with its OpenCL drivers in ROOT, and runs the command there. The current folder
# keeps its path. Its /dev is private, since NVIDIA's library makes nodes as root.
set -euo pipefail
root=$1
drivers=(pocl-opencl-icd mesa-opencl-icd nvidia-opencl-icd libxrt1)

if [ ! -f "$root/.installed" ]; then
  rm -rf "$root"
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -1)
  debootstrap --variant=minbase --components=main,contrib,non-free,non-free-firmware trixie "$root" "$mirror" >/dev/null
  cp /etc/apt/apt.conf.d/* "$root/etc/apt/apt.conf.d"
  chroot "$root" apt-get update -qq
  DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -qq --no-install-recommends "${drivers[@]}" clinfo >/dev/null
  # ROCm's package refuses to be installed beside the other two that use LLVM.
  # shellcheck disable=SC2016
  DEBIAN_FRONTEND=noninteractive chroot "$root" sh -ec '
    apt-get satisfy -qq --no-install-recommends "$(apt-cache show rocm-opencl-icd | sed -n "s/^Depends: //p" | head -1)"
    cd /tmp && apt-get download -qq rocm-opencl-icd && dpkg-deb -x rocm-opencl-icd*.deb /' >/dev/null
  touch "$root/.installed"
fi
[ $# -gt 1 ] || exit 0

# shellcheck disable=SC2016
unshare --mount sh -ec '
  root=$1 && shift
  mount -t tmpfs none "$root/dev"
  for node in null zero urandom; do touch "$root/dev/$node" && mount --bind "/dev/$node" "$root/dev/$node"; done
  for folder in /proc /sys "$PWD"; do mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder"; done
  exec chroot "$root" env -C "$PWD" "$@"' sh "$root" "${@:2}"
