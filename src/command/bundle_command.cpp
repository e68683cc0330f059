// `cleat bundle`: what cleat_bundle() does, for an application that is built without CMake.
#include <filesystem>
#include <fstream>

#include "base/escape.h"
#include "build_config.h"
#include "command/commands.h"
#include "command/os/console.h"
#include "loader/discovery/system_loader.h"
#include "loader/dispatch/vetting.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat::cli {
namespace {

namespace fs = std::filesystem;

fs::path path_of(std::string_view text) { return std::u8string(text.begin(), text.end()); }

std::string text_of_path(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

std::string bytes_of(const std::string& file) { return os::File(file).read_up_to(256 << 20); }

// Not in place, which would change a running program's copy, or the file behind a link.
void replace_with_copy(const fs::path& from, const fs::path& to) {
  if (!fs::is_symlink(to) && fs::exists(to) && fs::equivalent(from, to)) return;
  fs::create_directories(to.parent_path());
  fs::path draft = to;
  draft += ".new";
  fs::copy_file(from, draft, fs::copy_options::overwrite_existing);
  fs::rename(draft, to);
}

void replace_with_link(const fs::path& target, const fs::path& link) {
  fs::create_directories(link.parent_path());
  fs::remove(link);
  fs::create_symlink(target, link);
}

void copy_loader(const fs::path& from, const fs::path& to) {
  replace_with_copy(from, to);
  if (const fs::path helper = from.parent_path() / "cleat-helper.exe"; fs::exists(helper)) {
    replace_with_copy(helper, to.parent_path() / helper.filename());
  }
}

void copy_vendors(const fs::path& from, const fs::path& to) {
  if (fs::exists(to) && fs::equivalent(from, to)) return;
  // Listed first, since the bundle may lie inside that folder.
  const std::vector<fs::directory_entry> entries(fs::recursive_directory_iterator(from), {});
  fs::create_directories(to);
  for (const auto& entry : entries) {
    const fs::path copy = to / entry.path().lexically_relative(from);
    if (entry.is_symlink()) {
      replace_with_link(fs::read_symlink(entry), copy);
    } else if (entry.is_regular_file()) {
      replace_with_copy(entry, copy);
    }
  }
}

void copy_command(const fs::path& folder) {
  const fs::path command = path_of(os::own_file(os::Confinement::none));
  replace_with_copy(command, folder / command.filename());
  const fs::path place = os::conventions.can_preload ? folder / run_folder : folder;
  for (const char* name : {"libOpenCL.so", "libcleat-trace.so", "cleat-trace.dll"}) {
    const fs::path file = path_of(file_for_run(name));
    if (fs::exists(file)) replace_with_copy(file, place / name);
  }
}

// The first file that the bundle would overwrite, and that is not Cleat's. Empty if there is none.
fs::path file_in_the_way(const fs::path& copy, const Options& options) {
  const fs::path folder = copy.parent_path();
  std::vector<fs::path> libraries = {copy};
  if (os::conventions.libraries_have_links) libraries.push_back(folder / "libOpenCL.so");
  for (const auto& file : libraries) {
    if (fs::exists(file) && !is_cleat(text_of_path(file))) return file;
  }
  const fs::path command = folder / path_of(os::own_file(os::Confinement::none)).filename();
  const bool is_other_command = options.with_command && fs::exists(command) &&
                                !contains(bytes_of(text_of_path(command)), "CLEAT_DEVICES");
  return is_other_command ? command : fs::path();
}

bool opens_loader_at_run_time(const std::string& file) {
  const std::string bytes = bytes_of(file);
  return contains(bytes, "libOpenCL.so") || contains(bytes, "OpenCL.dll");
}

// PyInstaller's launcher puts this subfolder on the search path.
constexpr const char* frozen_folder = "_internal";

Environment environment_of(const fs::path& file, const fs::path& folder) {
  Environment environment;
  if (*file.lexically_relative(folder).begin() == frozen_folder) {
    environment.prepend(os::conventions.library_path_variable,
                        {text_of_path(folder / frozen_folder)});
  }
  return environment;
}

// Empty if it uses the copy, or no loader at all. The user's machine has none of our variables.
std::string why_copy_is_unused(const fs::path& file, const fs::path& copy) {
  const std::string path = text_of_path(file);
  if (!read_binary(path, Detail::header)) return {};
  const ProgramModel program = model_of(path, environment_of(file, copy.parent_path()));
  if (program.failure || program.loader == program.executable ||
      os::is_same_file(program.loader, text_of_path(copy)) ||
      (!program.is_linked && !opens_loader_at_run_time(path))) {
    return {};
  }
  const std::string start = path + " would not use the copy";
  if (program.architecture != native_architecture()) {
    return concat({start, ", since it is ", program.architecture});
  }
  // That is Cleat too, or has been named as another loader.
  if (program.loader.starts_with(text_of_path(copy.parent_path() / "")) &&
      is_icd_loader(program.loader)) {
    return {};
  }
  if (!os::conventions.has_rpath) {
    return program.closure.front().binary.is_library ? "" : start + ". Put it in the same folder.";
  }
  const std::string way = text_of_path(copy.parent_path().lexically_relative(file.parent_path()));
  return concat({start, ". Link it with: ",
                 shell_word(way == "." ? "-Wl,-rpath,$ORIGIN" : "-Wl,-rpath,$ORIGIN/" + way)});
}

// The application's own files and links.
std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied),
       end;
       at != end; ++at) {
    const std::string name = text_of_path(at->path().filename());
    if (name == "vendors" || name == run_folder) at.disable_recursion_pending();
    std::error_code is_a_loop;
    if (at->is_regular_file(is_a_loop) && !name.starts_with("cleat-")) files.push_back(*at);
  }
  return files;
}

// PyInstaller puts one into _internal, and a wheel has its own under another name.
std::vector<fs::path> other_loaders_among(std::vector<fs::path> files, const fs::path& copy) {
  std::erase_if(files, [&](const fs::path& file) {
    const std::string path = text_of_path(file);
    return !names_any_loader(file_name(path)) || !is_icd_loader(path) ||
           fs::equivalent(file, copy) ||
           is_other_architecture(*read_binary(path, Detail::header), native_architecture());
  });
  return files;
}

// By a link where there are links, so that it shares the copy's vendors/.
void put_cleat_in_place_of(const fs::path& other, const fs::path& copy) {
  if (os::conventions.libraries_have_links) {
    replace_with_link(copy.lexically_relative(other.parent_path()), other);
  } else {
    copy_loader(copy, other);
  }
}

}  // namespace

int make_bundle(const std::string& folder_name, const Options& options) {
  const fs::path loader = path_of(required_loader());
  if (!options.vendors.empty() && !fs::is_directory(path_of(options.vendors))) {
    warn(options.vendors + " is not a folder");
    return exit_misuse;
  }
  fs::create_directories(path_of(folder_name));
  const fs::path folder = fs::canonical(path_of(folder_name));
  const fs::path copy = folder / loader.filename();
  if (const fs::path other = file_in_the_way(copy, options);
      !other.empty() && !options.may_replace) {
    warn(text_of_path(other) +
         " is not Cleat's, so nothing was written. To overwrite it, add --replace");
    return exit_bad;
  }
  copy_loader(loader, copy);
  // The name that plug-ins dlopen.
  if (os::conventions.libraries_have_links) {
    replace_with_link(copy.filename(), folder / "libOpenCL.so");
  }
  if (!(std::ofstream(folder / "Cleat-LICENSE.txt", std::ios::binary)
        << build::licence << std::flush)) {
    throw std::runtime_error("the licence cannot be written in " + printable(folder_name));
  }
  if (!options.vendors.empty()) copy_vendors(path_of(options.vendors), folder / "vendors");
  if (options.with_command) copy_command(folder);
  os::Output().write(
      concat({"Cleat ", build::version, " is in ", printable(text_of_path(folder)), ".\n"}));

  const fs::path frozen_loader = folder / frozen_folder / copy.filename();
  if (fs::is_directory(folder / frozen_folder) && !fs::exists(frozen_loader)) {
    put_cleat_in_place_of(frozen_loader, copy);
  }
  const auto files = files_in(folder);
  for (const auto& other : other_loaders_among(files, copy)) {
    if (options.may_replace) {
      put_cleat_in_place_of(other, copy);
    } else if (!is_cleat(text_of_path(other))) {
      warn(text_of_path(other) +
           " is another loader, which the application may use instead. To put Cleat in its place, "
           "add --replace");
    }
  }
  for (const auto& file : files) {
    if (fs::is_symlink(file)) continue;
    if (const std::string why = why_copy_is_unused(file, copy); !why.empty()) warn(why);
  }
  return exit_good;
}

}  // namespace cleat::cli
