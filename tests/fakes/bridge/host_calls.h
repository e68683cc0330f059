// The functions of Linux's C library that the bridge needs. A Windows program cannot look them up,
// so a library that is preloaded into Wine leaves them at an address that both sides know.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bridge {

#define BRIDGE_HOST_ABI __attribute__((sysv_abi))

struct HostCalls {
  void*(BRIDGE_HOST_ABI* open_library)(const char* path, int flags);
  void*(BRIDGE_HOST_ABI* find_symbol)(void* library, const char* name);
  int(BRIDGE_HOST_ABI* protect)(void* page, size_t size, int access);
  int(BRIDGE_HOST_ABI* synchronize)(void* page, size_t size, int flags);  // fails if unmapped
};

inline HostCalls* host_calls() { return reinterpret_cast<HostCalls*>(uintptr_t{0x7B12'0000'0000}); }

}  // namespace bridge
