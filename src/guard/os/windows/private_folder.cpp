#include "guard/os/private_folder.h"

#include "os/windows/win32.h"

#include <aclapi.h>
#include <sddl.h>

#include <algorithm>

#include "os/files.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"

namespace cleat::os {
namespace {

class User {
 public:
  // Null if it is unknown.
  PSID sid() {
    return token_.empty() ? nullptr : reinterpret_cast<TOKEN_USER*>(token_.data())->User.Sid;
  }

  // Those who could replace the program itself may as well write its cache.
  bool trusts(PSID other) {
    return sid() != nullptr && other != nullptr &&
           (EqualSid(other, sid()) != 0 || IsWellKnownSid(other, WinLocalSystemSid) != 0 ||
            IsWellKnownSid(other, WinBuiltinAdministratorsSid) != 0 ||
            IsWellKnownSid(other, WinCreatorOwnerRightsSid) != 0);
  }

  std::string name() {
    wchar_t* text = nullptr;
    if (sid() == nullptr || ConvertSidToStringSidW(sid(), &text) == 0) return {};
    std::string name = narrow(text);
    LocalFree(text);
    return name;
  }

 private:
  std::vector<char> token_ = token_information(TokenUser);
};

bool lets_strangers_write(ACL* list, User& user) {
  constexpr DWORD writing = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | DELETE |
                            WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  void* entry = nullptr;
  for (DWORD index = 0; index < list->AceCount && GetAce(list, index, &entry) != 0; ++index) {
    auto* grant = static_cast<ACCESS_ALLOWED_ACE*>(entry);
    if (grant->Header.AceType == ACCESS_DENIED_ACE_TYPE ||
        (grant->Header.AceFlags & INHERIT_ONLY_ACE) != 0) {
      continue;
    }
    if ((grant->Mask & writing) == 0) continue;
    if (grant->Header.AceType != ACCESS_ALLOWED_ACE_TYPE || !user.trusts(&grant->SidStart)) {
      return true;
    }
  }
  return false;
}

bool is_private(const Handle& file, BY_HANDLE_FILE_INFORMATION& info) {
  PSID owner = nullptr;
  ACL* list = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (!file || GetFileInformationByHandle(file.get(), &info) == 0 ||
      (info.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 ||
      GetSecurityInfo(file.get(), SE_FILE_OBJECT,
                      OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, nullptr,
                      &list, nullptr, &descriptor) != ERROR_SUCCESS) {
    return false;
  }
  User user;
  const bool trusted = user.trusts(owner) && list != nullptr && !lets_strangers_write(list, user);
  LocalFree(descriptor);
  return trusted;
}

void make_folders(const std::string& path) {
  const std::wstring only_this_user =
      widen(concat({"D:P(A;OICI;FA;;;", User().name(), ")(A;OICI;FA;;;SY)"}));
  SECURITY_ATTRIBUTES attributes{sizeof attributes, nullptr, FALSE};
  if (ConvertStringSecurityDescriptorToSecurityDescriptorW(only_this_user.c_str(), SDDL_REVISION_1,
                                                           &attributes.lpSecurityDescriptor,
                                                           nullptr) == 0) {
    return;
  }
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('\\', end + 1);
    CreateDirectoryW(widen(path.substr(0, end)).c_str(), &attributes);
  }
  LocalFree(attributes.lpSecurityDescriptor);
}

Handle create_alone(const std::string& path, DWORD disposition) {
  return Handle(CreateFileW(widen(path).c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                            disposition, FILE_ATTRIBUTE_NORMAL, nullptr));
}

}  // namespace

PrivateFolder::PrivateFolder(const std::string& path, bool shared_parent) : path_(absolute(path)) {
  if (!stamp_of(path_).exists()) make_folders(path_);
  Handle folder = open_shared(path_, READ_CONTROL | FILE_READ_ATTRIBUTES,
                              shared_parent ? FILE_FLAG_OPEN_REPARSE_POINT : 0);
  BY_HANDLE_FILE_INFORMATION info{};
  if (is_private(folder, info) && (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    handle_ = reinterpret_cast<intptr_t>(folder.release());
  }
}

PrivateFolder::~PrivateFolder() {
  unlock();
  if (handle_ != -1) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

std::optional<PrivateFolder::Entry> PrivateFolder::read(const std::string& name,
                                                        size_t limit) const {
  const Handle file = open_shared(path_in(path_, name), GENERIC_READ | FILE_WRITE_ATTRIBUTES,
                                  FILE_FLAG_OPEN_REPARSE_POINT);
  BY_HANDLE_FILE_INFORMATION info{};
  if (!is_private(file, info) || info.nFileSizeHigh != 0 || info.nFileSizeLow > limit) {
    return std::nullopt;
  }
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  SetFileTime(file.get(), nullptr, &now, nullptr);
  const auto age = static_cast<int64_t>(ticks_of(now) - ticks_of(info.ftLastWriteTime));
  return Entry{read_at(file.get(), 0, info.nFileSizeLow), age / 10'000'000};
}

bool PrivateFolder::replace(const std::string& name, const std::string& bytes) const {
  const auto draft = concat({name, ".", decimal(process_id()), "-", decimal(thread_token())});
  remove(draft);
  const bool written = write_all(create_alone(path_in(path_, draft), CREATE_NEW).get(), bytes);
  const bool replaced =
      written && MoveFileExW(widen(path_in(path_, draft)).c_str(),
                             widen(path_in(path_, name)).c_str(), MOVEFILE_REPLACE_EXISTING) != 0;
  if (!replaced) remove(draft);
  return replaced;
}

void PrivateFolder::remove(const std::string& name) const {
  DeleteFileW(widen(path_in(path_, name)).c_str());
}

bool PrivateFolder::try_lock(const std::string& name) {
  if (lock_ != -1) return true;
  Handle file = create_alone(path_in(path_, name), OPEN_ALWAYS);
  if (!file) return GetLastError() != ERROR_SHARING_VIOLATION;
  lock_ = reinterpret_cast<intptr_t>(file.release());
  locked_name_ = name;
  return true;
}

void PrivateFolder::touch_lock() const {
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  if (lock_ != -1) SetFileTime(reinterpret_cast<HANDLE>(lock_), nullptr, nullptr, &now);
}

void PrivateFolder::unlock() {
  if (lock_ == -1) return;
  CloseHandle(reinterpret_cast<HANDLE>(std::exchange(lock_, -1)));
  remove(locked_name_);
}

uint64_t PrivateFolder::last_use(const std::string& name) const {
  WIN32_FILE_ATTRIBUTE_DATA data{};
  GetFileAttributesExW(widen(path_in(path_, name)).c_str(), GetFileExInfoStandard, &data);
  return std::max(ticks_of(data.ftLastAccessTime), ticks_of(data.ftLastWriteTime));
}

// The handle stays open, and until it is closed nobody else can open the file.
const MappedFile* PrivateFolder::map_for_life(const std::string& name,
                                              const std::string& bytes) const {
  Handle file = create_alone(path_in(path_, name), CREATE_NEW);
  if (!file) return nullptr;
  const Handle mapping(write_all(file.get(), bytes)
                           ? CreateFileMappingW(file.get(), nullptr, PAGE_READWRITE, 0, 0, nullptr)
                           : nullptr);
  void* view = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_WRITE, 0, 0, 0) : nullptr;
  if (view == nullptr) return nullptr;
  file.release();
  return new MappedFile{static_cast<char*>(view)};
}

std::optional<std::string> PrivateFolder::take_if_abandoned(const std::string& name,
                                                            size_t limit) const {
  const Handle file(CreateFileW(widen(path_in(path_, name)).c_str(), GENERIC_READ | DELETE, 0,
                                nullptr, OPEN_EXISTING,
                                FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
  BY_HANDLE_FILE_INFORMATION info{};
  if (!is_private(file, info)) return std::nullopt;
  return read_at(file.get(), 0, std::min<size_t>(info.nFileSizeLow, limit));
}

// What Cleat makes inside has an access list of its own, and the elevated use no store.
std::string make_scratch_folder(const std::string& /*parent*/) { return {}; }

void remove_scratch_folder(const std::string& /*path*/) {}

bool is_own_folder(const std::string& path) { return stamp_of(path).kind == FileKind::folder; }

std::string usual_runtime_folder() { return {}; }

std::string temporary_folder_for_user(const std::string& preferred_parent) {
  const std::string parent =
      is_absolute(preferred_parent)
          ? preferred_parent
          : path_from([](wchar_t* buffer, DWORD size) { return GetTempPathW(size, buffer); });
  // With no TMP, TEMP or USERPROFILE, that is the Windows folder.
  if (parent.empty() || is_same_file(parent, path_from(GetWindowsDirectoryW))) return {};
  return path_in(parent, "cleat-" + digest(User().name()).substr(0, 8));
}

}  // namespace cleat::os
