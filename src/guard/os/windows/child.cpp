// The parent's side of the helper process: `rundll32 OpenCL.dll,CleatRunTrial`.
#include "guard/os/child.h"

#include <algorithm>
#include <array>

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

// The child inherits these and nothing else. It starts suspended.
bool spawn(const std::string& library, const Strings& environment, std::array<HANDLE, 3> inherited,
           PROCESS_INFORMATION& process) {
  for (const HANDLE handle : inherited) {
    if (SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) == 0) return false;
  }
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> storage(size);
  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags =
      STARTF_USESTDHANDLES | STARTF_USESHOWWINDOW | STARTF_FORCEOFFFEEDBACK;
  startup.StartupInfo.wShowWindow = SW_HIDE;
  startup.StartupInfo.hStdInput = inherited[0];
  startup.StartupInfo.hStdOutput = startup.StartupInfo.hStdError = inherited[1];
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  if (InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) == 0) return false;

  const std::string program = path_from(GetSystemDirectoryW) + "\\rundll32.exe";
  // rundll32 takes a comma for the end of the path, and a short name has none.
  const std::string path =
      !contains(library, ",") ? library : path_from([&](wchar_t* buffer, DWORD room) {
        return GetShortPathNameW(widen(library).c_str(), buffer, room);
      });
  // By name, since security tools take an ordinal there for a sign of malware.
  std::wstring command = widen(concat({"\"", program, "\" \"", path, "\",CleatRunTrial"}));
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

std::string command_for(const ChildStart& /*start*/) { return {}; }

Child::Child(const ChildStart& start) : handles_(std::make_unique<Handles>()) {
  // The request fits its pipe, and is there before the child starts.
  Pipe input(start.request.size() + 4096);
  Pipe records(size_t{64} << 10);
  Pipe output(size_t{64} << 10);
  Strings marked = start.environment;
  marked.push_back(
      concat({child_variable, "=", decimal(reinterpret_cast<intptr_t>(records.writer.get()))}));
  PROCESS_INFORMATION process{};
  if (!write_all(input.writer.get(), start.request) ||
      !spawn(start.library, marked, {input.reader.get(), output.writer.get(), records.writer.get()},
             process)) {
    error_ = error_text(GetLastError());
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
    ending_ = {code > 0xFFFFFF || code == status_after_abort ? ChildEnd::Kind::crash
                                                             : ChildEnd::Kind::exit,
               code};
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
