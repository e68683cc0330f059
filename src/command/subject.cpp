#include "command/subject.h"

#include "command/commands.h"
#include "os/files.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat::cli {
namespace {

// A relative path would mean nothing to the program.
std::string program_glob(const std::string& program) {
  return is_bare_name(program) || program.starts_with('*') ? program : os::absolute(program);
}

// It uses no OpenCL itself, and only starts other programs.
bool is_wrapper_script(const ProgramModel& model) {
  if (model.failure) return model.failure.cause == Cause::not_a_library;
  const Strings shells = {"sh",   "ash",  "bash", "busybox", "csh",
                          "dash", "fish", "ksh",  "tcsh",    "zsh"};
  return !os::is_same_file(model.named, model.executable) &&
         contains(shells, file_name(model.executable));
}

}  // namespace

Subject::Subject(const std::string& name) : glob(name.empty() ? name : program_glob(name)) {
  if (glob.empty()) return;
  model = model_of(glob, Environment::of_this_process());
  paths = {model.named, os::real_path(model.named), model.executable};
}

std::string Subject::loader() const {
  return model.is_cleat || !model.prefix.empty() ? model.loader : required_loader();
}

void warn_if_not_reached(const Subject& subject) {
  const ProgramModel& model = subject.model;
  if (is_wrapper_script(model)) {
    warn(subject.glob +
         " is a script, and a rule or a check for it does not reach the program that it starts. "
         "Name that program, which a list of processes shows while it runs.");
    return;
  }
  if (model.loader.empty() || model.is_cleat) return;
  const bool is_built_in = model.loader == model.executable;
  warn(concat(
      {subject.glob,
       is_built_in ? " has another loader built in" : " gets another loader, " + model.loader,
       ", so no rule reaches it", is_built_in ? "" : " unless it is started with `cleat run`"}));
}

}  // namespace cleat::cli
