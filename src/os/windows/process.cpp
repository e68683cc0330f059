#include "os/process.h"

#include <fcntl.h>
#include <io.h>

#include <cstdio>
#include <cstdlib>

#include "os/windows/win32.h"

namespace cleat::os {
namespace {

constexpr std::array<DWORD, 2> standard_handles = {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};

// Not WaitOnAddress, which would add a DLL to the imports.
SRWLOCK waiters_lock = SRWLOCK_INIT;
CONDITION_VARIABLE waiters = CONDITION_VARIABLE_INIT;

}  // namespace

Strings environment() {
  Strings entries;
  wchar_t* block = GetEnvironmentStringsW();
  if (block == nullptr) return entries;
  for (std::wstring_view entry = block; !entry.empty(); entry = entry.data() + entry.size() + 1) {
    entries.push_back(narrow(entry));
  }
  FreeEnvironmentStringsW(block);
  return entries;
}

bool is_privileged() {
  auto label = token_information(TokenIntegrityLevel);
  if (label.empty()) return false;
  const PSID sid = reinterpret_cast<TOKEN_MANDATORY_LABEL*>(label.data())->Label.Sid;
  return *GetSidSubAuthority(sid, *GetSidSubAuthorityCount(sid) - 1U) >
         SECURITY_MANDATORY_MEDIUM_RID;
}

uint32_t process_id() { return GetCurrentProcessId(); }

uint32_t thread_token() { return GetCurrentThreadId(); }

bool is_thread_of_this_process(uint32_t /*token*/) { return true; }  // there is no fork

int64_t monotonic_microseconds() {
  LARGE_INTEGER count{};
  LARGE_INTEGER rate{};
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&rate);
  return count.QuadPart / rate.QuadPart * 1'000'000 +
         count.QuadPart % rate.QuadPart * 1'000'000 / rate.QuadPart;
}

void sleep_ms(int milliseconds) { Sleep(static_cast<DWORD>(milliseconds)); }

void wait_while(const std::atomic<uint32_t>& word, uint32_t value, int milliseconds) {
  AcquireSRWLockExclusive(&waiters_lock);
  if (word == value) {
    SleepConditionVariableSRW(&waiters, &waiters_lock, static_cast<DWORD>(milliseconds), 0);
  }
  ReleaseSRWLockExclusive(&waiters_lock);
}

void wake_waiters(const std::atomic<uint32_t>& /*word*/) {
  AcquireSRWLockExclusive(&waiters_lock);
  WakeAllConditionVariable(&waiters);
  ReleaseSRWLockExclusive(&waiters_lock);
}

// A DLL's handlers run as it is detached.
void run_after_program_ends(void (*function)()) { std::atexit(function); }

void write_to_log(std::string_view text, Confinement /*confinement*/) {
  OutputDebugStringW(widen(text).c_str());
  write_to_stderr(text);
}

void write_to_stderr(std::string_view text) { write_text(GetStdHandle(STD_ERROR_HANDLE), text); }

CallerShield::CallerShield()
    : error_code_(static_cast<int>(GetLastError())), mode_(static_cast<int>(GetThreadErrorMode())) {
  SetThreadErrorMode(static_cast<DWORD>(mode_) | SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX,
                     nullptr);
}

CallerShield::~CallerShield() {
  SetThreadErrorMode(static_cast<DWORD>(mode_), nullptr);
  SetLastError(static_cast<DWORD>(error_code_));
}

// Every C runtime in the process keeps its own record of the standard handles. So the original
// ones must survive _dup2, and the one that drivers see meanwhile is never closed.
Silence::Silence() {
  const HANDLE nowhere = open_shared("NUL", GENERIC_WRITE).release();
  const int nowhere_descriptor = _open("NUL", _O_WRONLY | _O_NOINHERIT);
  for (size_t index = 0; index < saved_.size(); ++index) {
    const int stream = static_cast<int>(index) + 1;
    std::fflush(index == 0 ? stdout : stderr);
    const HANDLE original = GetStdHandle(standard_handles[index]);
    saved_[index].state = reinterpret_cast<intptr_t>(original);
    if (nowhere_descriptor >= 0 && SetHandleInformation(original, HANDLE_FLAG_PROTECT_FROM_CLOSE,
                                                        HANDLE_FLAG_PROTECT_FROM_CLOSE) != 0) {
      saved_[index].copy = _dup(stream);
      if (saved_[index].copy >= 0) _dup2(nowhere_descriptor, stream);
      SetHandleInformation(original, HANDLE_FLAG_PROTECT_FROM_CLOSE, 0);
    }
    SetStdHandle(standard_handles[index], nowhere);
  }
  if (nowhere_descriptor >= 0) _close(nowhere_descriptor);
}

Silence::~Silence() {
  for (size_t index = 0; index < saved_.size(); ++index) {
    std::fflush(index == 0 ? stdout : stderr);
    if (saved_[index].copy >= 0) {
      _dup2(saved_[index].copy, static_cast<int>(index) + 1);
      _close(saved_[index].copy);
    }
    SetStdHandle(standard_handles[index], reinterpret_cast<HANDLE>(saved_[index].state));
  }
}

}  // namespace cleat::os
