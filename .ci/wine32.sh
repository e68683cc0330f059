#!/usr/bin/env bash
# Usage: wine32.sh FOLDER
# Unpacks Debian's 32-bit Wine there, so that the system needs no second architecture. Then
# FOLDER/bin/wine runs programs of both widths. Needs wine64 and libc6-i386.
set -euo pipefail
folder=$1
[ ! -x "$folder/bin/wine" ] || exit 0
mkdir -p "$folder"/apt/{lists,archives}/partial "$folder"/{bin,root}
: >"$folder/apt/status"
apt32=(apt-get -qq -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::State::status=$folder/apt/status"
  -o "Dir::Cache=$folder/apt" -o Dir::Cache::Archives=archives -o APT::Architecture=i386
  -o APT::Architectures=i386 -o APT::Sandbox::User=root -o Debug::NoLocking=1)
"${apt32[@]}" update
# Console programs need none of Wine's media libraries.
(cd "$folder/apt/archives" && "${apt32[@]}" download wine32 libwine libunwind8 liblzma5 libgcc-s1 \
  libfreetype6 libpng16-16 libbrotli1 libbz2-1.0 zlib1g libfontconfig1 libexpat1)
root=$folder/root
for package in "$folder"/apt/archives/*.deb; do dpkg -x "$package" "$root"; done
rm -r "$folder/apt"

cp /usr/lib/wine/{wine64,wineserver64} "$root/usr/lib/wine"
mkdir -p "$root/usr/lib/x86_64-linux-gnu"
cp -a /usr/lib/x86_64-linux-gnu/wine "$root/usr/lib/x86_64-linux-gnu"
cp /usr/lib/x86_64-linux-gnu/wine/i386-windows/zlib1.dll "$root/usr/lib/i386-linux-gnu/wine/i386-windows"
ln -sf "$root/usr/lib/wine/wineserver64" "$folder/bin/wineserver"
cat >"$folder/bin/wine" <<END
#!/bin/sh
export WINESERVER=$root/usr/lib/wine/wineserver64 WINELOADER=$root/usr/lib/wine/wine
export LD_LIBRARY_PATH=$root/usr/lib/i386-linux-gnu:$root/lib/i386-linux-gnu
exec "\$WINELOADER" "\$@"
END
chmod +x "$folder/bin/wine"
