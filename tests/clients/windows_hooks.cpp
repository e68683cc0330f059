// Stands in for Windows at the boundary of the shipped OpenCL.dll, by patching its import table.
//
// Under Wine every process is elevated, so the token is made to read as an ordinary user's unless
// FAKE_ELEVATED is set. Functions that the mock cfgmgr32.dll has are taken from it.
#include <cstdlib>

#include "clients/imports.h"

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

const struct Hooks {
  Hooks() {
    test_system::replace_import("GetTokenInformation", reinterpret_cast<void*>(token_information));
    test_system::replace_import("OutputDebugStringW", reinterpret_cast<void*>(debug_string));
    test_system::replace_import("GetProcAddress", reinterpret_cast<void*>(procedure_address));
  }
} hooks;

}  // namespace
