// Stands in for Windows at the boundary of the shipped OpenCL.dll, by patching its import table.
//
// Under Wine every process is elevated, so the token is made to read as an ordinary user's unless
// FAKE_ELEVATED is set. Functions that the mock cfgmgr32.dll has are taken from it.
#include <cstdlib>
#include <cstring>

#include "clients/system.h"

namespace {

BOOL WINAPI token_information(HANDLE token, TOKEN_INFORMATION_CLASS kind, void* value, DWORD size,
                              DWORD* size_ret) {
  if (GetTokenInformation(token, kind, value, size, size_ret) == 0) return FALSE;
  if (kind == TokenIntegrityLevel && std::getenv("FAKE_ELEVATED") == nullptr) {
    *GetSidSubAuthority(static_cast<TOKEN_MANDATORY_LABEL*>(value)->Label.Sid, 0) =
        SECURITY_MANDATORY_MEDIUM_RID;
  }
  return TRUE;
}

FARPROC WINAPI procedure_address(HMODULE module, const char* name) {
  const HMODULE mock =
      std::getenv("FAKE_WINDOWS") != nullptr ? LoadLibraryW(L"cfgmgr32.dll") : nullptr;
  const FARPROC mocked = mock != nullptr ? GetProcAddress(mock, name) : nullptr;
  return mocked != nullptr ? mocked : GetProcAddress(module, name);
}

void WINAPI debug_string(const wchar_t* text) {
  if (std::getenv("FAKE_DEBUGGER") != nullptr) std::printf("debugger: %ls", text);
}

void replace_import(const char* name, void* replacement) {
  char* base = static_cast<char*>(test_system::loader_library());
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

const struct Hooks {
  Hooks() {
    replace_import("GetTokenInformation", reinterpret_cast<void*>(token_information));
    replace_import("OutputDebugStringW", reinterpret_cast<void*>(debug_string));
    replace_import("GetProcAddress", reinterpret_cast<void*>(procedure_address));
  }
} hooks;

}  // namespace
