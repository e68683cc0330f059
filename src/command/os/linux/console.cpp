#include "command/os/console.h"

#include "os/linux/descriptor.h"

namespace cleat::os {

Strings command_arguments(int count, char** arguments) {
  return count > 0 ? Strings(arguments + 1, arguments + count) : Strings();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): exec takes pointers that are not const
ProgramEnd run_in_place(Strings command, Strings environment,
                        const std::string& /*loader_folder*/) {
  execvpe(command.front().c_str(), pointers_to(command).data(), pointers_to(environment).data());
  return {errno == ENOENT ? 127 : 126, error_text(errno)};
}

Output::Output() : descriptor_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, Descriptor::lowest)) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

bool Output::shows_color() const { return isatty(descriptor_) != 0; }

void Output::write(std::string_view text) const { write_all(descriptor_, text); }

}  // namespace cleat::os
