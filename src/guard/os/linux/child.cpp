// The parent's side of a child, `ld.so libOpenCL.so.1 REQUEST...`.
//
// Cleat may be shipped as one file, so the library has an entry point and the dynamic linker runs
// it as a program. The request goes in the arguments. Records come back through a pipe, and what
// the drivers print goes to a file in memory. A driver may close the pipe or hand it to a daemon,
// so the end of the pipe is only a hint, and subprocess.h says when the child has gone.
#include "guard/os/child.h"

#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>

#include <algorithm>
#include <charconv>
#include <csignal>

#include "base/escape.h"
#include "guard/os/linux/child_protocol.h"
#include "guard/os/linux/subprocess.h"
#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/linux/libc.h"
#include "os/modules.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat::os {
namespace {

std::string dynamic_linker_path() {
  const auto linker = module_at(libc::linker_address());
  return linker ? linker->path : std::string();
}

bool stack_is_executable() {
  const auto asks = [](dl_phdr_info* info, size_t, void*) {
    for (size_t index = 0; index < info->dlpi_phnum; ++index) {
      const auto& segment = info->dlpi_phdr[index];
      if (segment.p_type == PT_GNU_STACK && (segment.p_flags & PF_X) != 0) return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(asks, nullptr) != 0;
}

// Not a pipe: a daemon that a driver starts goes on writing when nobody reads any more.
Descriptor new_output_file() {
  constexpr unsigned close_on_exec = 1;
  Descriptor file(static_cast<int>(syscall(SYS_memfd_create, "cleat-output", close_on_exec)));
  if (!file) return Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC));
  fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
  explicit operator bool() const { return reader && writer; }

  Descriptor reader;
  Descriptor writer;
};

Strings arguments_for(const ChildStart& start) {
  // The option overrules LD_LIBRARY_PATH, which may have changed since this process began.
  Strings arguments = {dynamic_linker_path(), "--library-path", join(start.library_folders, ":"),
                       start.library};
  constexpr size_t longest_argument = size_t{64} << 10;
  for (size_t at = 0; at < start.request.size(); at += longest_argument) {
    arguments.push_back(start.request.substr(at, longest_argument));
  }
  return arguments;
}

// The child gets its own process group, and none of this thread's signal mask.
struct SpawnOptions {
  SpawnOptions(const Pipe& records, int output) {
    posix_spawn_file_actions_init(&actions);
    // The child writes under the reader's number, which is none of the program's own descriptors.
    error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) |
            posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) |
            posix_spawn_file_actions_adddup2(&actions, records.writer.get(), records.reader.get());
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);  // the linker's trace comes before the child can ignore it
    posix_spawnattr_setsigmask(&attributes, &signals);
    // USEVFORK keeps glibc before 2.24 from running the application's fork handlers.
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_USEVFORK);
  }
  ~SpawnOptions() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }
  SpawnOptions(const SpawnOptions&) = delete;
  SpawnOptions& operator=(const SpawnOptions&) = delete;

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
  int error = 0;
};

}  // namespace

struct Child::Handles {
  // Of a flood, only the end is read, and what has been read is given back to the system.
  void read_output(std::string& into) {
    const off_t end = lseek(output.get(), 0, SEEK_END);
    if (end <= output_read) return;
    output_read = std::max<off_t>(output_read, end - (off_t{4} << 20));
    std::string bytes(static_cast<size_t>(end - output_read), '\0');
    if (pread(output.get(), bytes.data(), bytes.size(), output_read) > 0) into += bytes;
    output_read = end;
    fallocate(output.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, end);
  }

  Descriptor records;
  bool records_closed = false;
  Descriptor output = new_output_file();
  off_t output_read = 0;
  std::optional<Subprocess> process;
};

std::string own_restrictions() {
  const std::string status = read_kernel_file("/proc/self/status");
  return concat({std::to_string(status_number(status, "Seccomp_filters")), " ",
                 std::to_string(status_number(status, "NoNewPrivs")), " ",
                 read_kernel_file("/proc/self/attr/current")});
}

Finding why_library_cannot_run(const std::string& /*library*/) { return {}; }

int64_t greeting_limit_ms(int64_t timeout_ms) { return std::max<int64_t>(timeout_ms, 10'000); }

std::string command_for(const ChildStart& start) {
  Strings words = {"env", concat({child_variable, "=", started_by_hand})};
  for (const auto& entry : start.environment) {
    if (entry.starts_with("LD_PRELOAD=")) words.push_back(entry);
  }
  append(words, arguments_for(start));
  for (auto& word : words) word = shell_word(word);
  return join(words, " ");
}

Child::Child(const ChildStart& start) : handles_(std::make_unique<Handles>()) {
  Pipe records;
  if (!records || !handles_->output || stamp_of(start.library).kind != FileKind::regular) {
    error_ = error_text(records && handles_->output ? ENOENT : errno);
    return;
  }
  Strings arguments = arguments_for(start);
  const bool executable = stack_is_executable();
  Strings marked = start.environment;
  std::erase_if(marked, [](const std::string& entry) { return entry.starts_with("LD_DEBUG"); });
  marked.emplace_back("LD_DEBUG=files");  // see child/linker_trace.h
  // From 2.41 on, glibc refuses a library that asks for such a stack unless it was told beforehand.
  if (executable) marked.emplace_back("GLIBC_TUNABLES=glibc.rtld.execstack=2");
  constexpr size_t room_for_parent = 10;
  std::string& own = marked.emplace_back(
      concat({child_variable, "=", decimal(getpid()), " ", decimal(records.reader.get()),
              executable ? " 1 " : " 0 ", std::string(room_for_parent, ' ')}));
  const auto argv = pointers_to(arguments);
  const auto envp = pointers_to(marked);
  const SpawnOptions options(records, handles_->output.get());
  const auto launch = [&](pid_t parent) {
    char* const end = own.data() + own.size();
    std::to_chars(end - room_for_parent, end, parent);
    pid_t pid = 0;
    const int error = options.error != 0
                          ? options.error
                          : posix_spawn(&pid, argv[0], &options.actions, &options.attributes,
                                        argv.data(), envp.data());
    return error != 0 ? -error : pid;
  };
  if (const int error = handles_->process.emplace(launch).error()) {
    error_ = error_text(error);
    was_refused_ = error == EPERM || error == EACCES;
  }
  handles_->records = std::move(records.reader);
  fcntl(handles_->records.get(), F_SETFL, O_NONBLOCK);
}

Child::~Child() = default;

Child::State Child::wait(int milliseconds, std::string& records, std::string& output) {
  auto& handles = *handles_;
  // End of file proves nothing, since a driver may close the pipe or pass it on; it only hints.
  const bool hints = handles.records && !handles.records_closed;
  pollfd pipe{hints ? handles.records.get() : -1, POLLIN, 0};
  const timespec limit{0, hints ? milliseconds * 1'000'000L : 250'000};
  ppoll(&pipe, 1, &limit, nullptr);
  handles.records_closed = handles.records_closed || (pipe.revents & POLLHUP) != 0;
  const State state = handles.process->look(ending_);
  if (ending_.kind == ChildEnd::Kind::exit && ending_.code == lost_status) {
    ending_.kind = ChildEnd::Kind::lost;
  }
  // The dynamic linker has started, and may not open the library.
  constexpr int linker_failed = 127;
  was_refused_ = ending_.kind == ChildEnd::Kind::exit && ending_.code == linker_failed;
  records += read_up_to(handles.records.get(), size_t{1} << 20);
  handles.read_output(output);
  return state;
}

void Child::resume() { handles_->process->signal_group(SIGCONT); }

bool Child::interrupt() {
  handles_->process->signal_group(interrupt_signal);
  return true;
}

std::string crash_name(int64_t code) {
  // sigabbrev_np() is only in glibc 2.32. A few processors, such as MIPS, count otherwise.
  if (SIGSYS != 31) return "signal " + decimal(code);
  const Strings names = split(
      "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP "
      "TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS",
      ' ');
  const auto index = static_cast<uint64_t>(code - 1);
  return index < names.size() ? "SIG" + names[static_cast<size_t>(index)]
                              : "signal " + decimal(code);
}

}  // namespace cleat::os
