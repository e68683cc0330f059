// The parent's side of the helper process: `cleat-helper.exe OpenCL.dll`.
//
// Windows cannot run a DLL as a program, so a small helper loads it. The helper inherits three
// pipes and nothing else: the request, the records and the output. It is put in a job before it
// runs, so that it ends if the program does.
#include "guard/os/child.h"

#include <algorithm>
#include <array>

#include "build_config.h"
#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"
#include "os/windows/win32.h"

namespace cleat::os {
namespace {

struct Pipe {
  explicit Pipe(size_t capacity) {
    HANDLE read_end = nullptr;
    HANDLE write_end = nullptr;
    if (CreatePipe(&read_end, &write_end, nullptr, static_cast<DWORD>(capacity)) == 0) return;
    reader = Handle(read_end);
    writer = Handle(write_end);
  }

  Handle reader;
  Handle writer;
};

std::wstring environment_block(const Strings& entries) {
  std::wstring block;
  for (const auto& entry : entries) block += widen(entry) + L'\0';
  return block + L'\0';
}

std::string helper_of(const std::string& library) {
  return path_in(folder_of(library), helper_name);
}

bool is_in_package() {
  using GetName = LONG(WINAPI*)(UINT32*, wchar_t*);
  const auto get_name = system_function<GetName>(L"kernel32.dll", "GetCurrentPackageFullName");
  UINT32 length = 0;
  return get_name != nullptr && get_name(&length, nullptr) == ERROR_INSUFFICIENT_BUFFER;
}

// What the child's own exception filter cannot see, or a driver has taken from it. Any other status
// without a last word is that of whoever ended it.
bool is_crash(DWORD status) {
  constexpr DWORD heap_corruption = 0xC0000374;
  return status == heap_corruption || !crash_name(status).starts_with("exception");
}

// The helper is to find DLLs where this program would, and a driver's tools too. This gives it the
// program's PATH, and returns what it must do besides: see initialise() in in_child.cpp.
std::string share_search(const Strings& library_folders, Strings& environment) {
  const auto is_path = [](const std::string& entry) { return lower(entry).starts_with("path="); };
  auto path = std::ranges::find_if(environment, is_path);
  if (path == environment.end()) path = environment.insert(path, "PATH=");
  const Strings on_path = split_list(path->substr(path->find('=') + 1), ';');
  const Strings search = dll_search_path();
  const auto is_left_out = [&](const std::string& folder) { return !contains(search, folder); };
  if (!search.empty() && std::ranges::any_of(on_path, is_left_out)) {
    Strings folders = library_folders;
    std::erase_if(folders, [](const std::string& folder) {
      return is_same_file(folder, system_library_folders().front());
    });
    return ";only;" + join(folders, ";");
  }
  for (const auto& folder : library_folders) {
    if (!contains(on_path, folder)) *path += ";" + folder;
  }
  if (contains(search, ".")) return {};
  return ";first;" +
         path_from([](wchar_t* buffer, DWORD size) { return GetDllDirectoryW(size, buffer); });
}

// The child inherits these and nothing else. It starts suspended.
bool spawn(const std::string& library, const Strings& environment, std::array<HANDLE, 3> inherited,
           PROCESS_INFORMATION& process) {
  for (const HANDLE handle : inherited) {
    if (SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) == 0) return false;
  }
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
  std::vector<char> storage(size);
  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags =
      STARTF_USESTDHANDLES | STARTF_USESHOWWINDOW | STARTF_FORCEOFFFEEDBACK;
  startup.StartupInfo.wShowWindow = SW_HIDE;
  startup.StartupInfo.hStdInput = inherited[0];
  startup.StartupInfo.hStdOutput = inherited[1];
  startup.StartupInfo.hStdError = inherited[1];
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  if (InitializeProcThreadAttributeList(startup.lpAttributeList, 2, 0, &size) == 0) return false;

  // Outside a packaged program's package, the child could not run the package's DLLs.
  constexpr DWORD_PTR desktop_app_policy = 0x00020012;
  DWORD stay_inside = 4;  // PROCESS_CREATION_DESKTOP_APP_BREAKAWAY_OVERRIDE
  if (is_in_package()) {
    UpdateProcThreadAttribute(startup.lpAttributeList, 0, desktop_app_policy, &stay_inside,
                              sizeof stay_inside, nullptr, nullptr);
  }
  const std::string program = helper_of(library);
  std::wstring command = widen(concat({"\"", program, "\" ", file_name(library)}));
  std::wstring variables = environment_block(environment);
  constexpr DWORD flags = CREATE_SUSPENDED | CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP |
                          CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
  const bool started =
      UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                inherited.data(), sizeof inherited, nullptr, nullptr) != 0 &&
      CreateProcessW(widen(program).c_str(), command.data(), nullptr, nullptr, TRUE, flags,
                     variables.data(), nullptr, &startup.StartupInfo, &process) != 0;
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  return started;
}

// Closing the job, as the parent's death does too, ends everything in it.
Handle job_holding(HANDLE process) {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  AssignProcessToJobObject(job.get(), process);
  return job;
}

void read_available(const Handle& pipe, std::string& into) {
  DWORD count = 0;
  if (PeekNamedPipe(pipe.get(), nullptr, 0, nullptr, &count, nullptr) == 0 || count == 0) return;
  std::string bytes(count, '\0');
  if (ReadFile(pipe.get(), bytes.data(), count, &count, nullptr) == 0) return;
  into.append(bytes, 0, count);
}

}  // namespace

struct Child::Handles {
  Handle process;
  Handle job;
  Handle records;
  Handle output;
};

bool is_near_task_limit() { return false; }

std::string own_restrictions() { return {}; }

Finding why_library_cannot_run(const std::string& library) {
  const std::string helper = helper_of(library);
  const File file(helper);
  if (!file) return cause::no_helper{helper};
  constexpr size_t largest_helper = size_t{4} << 20;
  const std::string bytes = file.read_up_to(largest_helper);
  return contains(bytes, std::string(build::helper_tag) + '\0') ? Finding()
                                                                : cause::other_helper{helper};
}

// A security product may be holding it.
int64_t greeting_limit_ms(int64_t /*timeout_ms*/) { return 5000; }

std::string command_for(const ChildStart& /*start*/) { return {}; }

Child::Child(const ChildStart& start) : handles_(std::make_unique<Handles>()) {
  // The request fits its pipe, and is there before the child starts.
  Pipe input(start.request.size() + 4096);
  Pipe records(size_t{64} << 10);
  Pipe output(size_t{64} << 10);
  Strings marked = start.environment;
  const std::string search = share_search(start.library_folders, marked);
  marked.push_back(concat(
      {child_variable, "=", decimal(reinterpret_cast<intptr_t>(records.writer.get())), search}));
  PROCESS_INFORMATION process{};
  if (!write_all(input.writer.get(), start.request) ||
      !spawn(start.library, marked, {input.reader.get(), output.writer.get(), records.writer.get()},
             process)) {
    constexpr DWORD child_process_blocked = 367;
    const DWORD error = GetLastError();
    error_ = error_text(error);
    was_refused_ = error == ERROR_ACCESS_DENIED || error == ERROR_ACCESS_DISABLED_BY_POLICY ||
                   error == child_process_blocked;
    return;
  }
  *handles_ = {Handle(process.hProcess), job_holding(process.hProcess), std::move(records.reader),
               std::move(output.reader)};
  ResumeThread(Handle(process.hThread).get());
}

Child::~Child() {
  if (!handles_->process) return;
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION no_limits{};
  SetInformationJobObject(handles_->job.get(), JobObjectExtendedLimitInformation, &no_limits,
                          sizeof no_limits);
  TerminateProcess(handles_->process.get(), 1);
  WaitForSingleObject(handles_->process.get(), 1000);
}

Child::State Child::wait(int milliseconds, std::string& records, std::string& output) {
  const HANDLE process = handles_->process.get();
  // Anonymous pipes cannot be waited on, so this looks often.
  const bool gone =
      WaitForSingleObject(process, static_cast<DWORD>(std::min(milliseconds, 2))) != WAIT_TIMEOUT;
  read_available(handles_->records, records);
  read_available(handles_->output, output);
  if (!gone) return State::running;
  DWORD code = 0;
  if (GetExitCodeProcess(process, &code) != 0) {
    ending_ = {is_crash(code) ? ChildEnd::Kind::crash : ChildEnd::Kind::killed, code};
  }
  return State::gone;
}

void Child::resume() {}  // wait() never reports a suspension

bool Child::interrupt() {
  TerminateJobObject(handles_->job.get(), 1);
  return false;
}

std::string crash_name(int64_t code) {
  switch (static_cast<DWORD>(code)) {
    case EXCEPTION_ACCESS_VIOLATION:
      return "an access violation";
    case EXCEPTION_STACK_OVERFLOW:
      return "a stack overflow";
    case EXCEPTION_ILLEGAL_INSTRUCTION:
      return "an illegal instruction";
    case EXCEPTION_BREAKPOINT:
      return "a breakpoint";
    case abort_exception:
      return "abort()";
    case status_after_abort:
      return "abort() or exit(3)";
    case 0xC0000409:  // STATUS_STACK_BUFFER_OVERRUN, whatever the reason
    case 0xC0000602:  // STATUS_FAIL_FAST_EXCEPTION
      return "a fast-fail (abort(), or a failed check of the C runtime's)";
    case 0xE06D7363:  // MSVC
    case 0x20474343:  // GCC
      return "a C++ exception";
    default:
      return "exception 0x" + hexadecimal(static_cast<uint64_t>(code), 8);
  }
}

}  // namespace cleat::os
