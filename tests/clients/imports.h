// Stands in for a function of Windows's in the shipped OpenCL.dll, by patching its import table.
#pragma once

#include <cstring>

#include "clients/system.h"

namespace test_system {

inline void replace_import(const char* name, void* replacement) {
  char* base = static_cast<char*>(loader_library());
  const auto* headers = reinterpret_cast<IMAGE_NT_HEADERS*>(
      base + reinterpret_cast<IMAGE_DOS_HEADER*>(base)->e_lfanew);
  const DWORD imports =
      headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (auto* library = reinterpret_cast<IMAGE_IMPORT_DESCRIPTOR*>(base + imports);
       library->Name != 0; ++library) {
    auto* address = reinterpret_cast<void**>(base + library->FirstThunk);
    for (auto* entry = reinterpret_cast<uintptr_t*>(base + library->OriginalFirstThunk);
         *entry != 0; ++entry, ++address) {
      if (IMAGE_SNAP_BY_ORDINAL(*entry) || std::strcmp(base + *entry + 2, name) != 0) continue;
      DWORD protection = 0;
      VirtualProtect(address, sizeof *address, PAGE_READWRITE, &protection);
      *address = replacement;
    }
  }
}

}  // namespace test_system
