# Cross-compiles for musl on x86-64, with `zig` from PATH and the start file of Debian's musl-dev.
# On a musl system, the system's own compiler needs none of this.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
find_program(CLEAT_ZIG zig REQUIRED)
set(CMAKE_C_COMPILER "${CLEAT_ZIG}" cc -target x86_64-linux-musl -dynamic)
set(CMAKE_CXX_COMPILER "${CLEAT_ZIG}" c++ -target x86_64-linux-musl -dynamic)
set(CMAKE_C_FLAGS_INIT "-fno-sanitize=undefined -g0")
set(CMAKE_CXX_FLAGS_INIT "-fno-sanitize=undefined -g0")
set(CLEAT_START_FILE /usr/lib/x86_64-linux-musl/Scrt1.o CACHE FILEPATH "")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
