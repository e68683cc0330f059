#include "harness/machine.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>
#include <regex>

#include "harness/system.h"

namespace harness {
namespace {

fs::path new_scratch_folder() {
  std::random_device random;
  fs::path name;
  do {
    name =
        fs::temp_directory_path() / ("cleat-test-" + std::to_string(100'000 + random() % 900'000));
  } while (!fs::create_directory(name));
  fs::permissions(name, fs::perms(0755));
  return fs::canonical(name);
}

nlohmann::json json_in(const std::string& out) {
  const size_t start = out.starts_with('{') ? 0 : out.find("\n{");
  return nlohmann::json::parse(out.substr(start, out.rfind("\n}") + 2 - start));
}

std::string text_at(const nlohmann::json& json, const std::string& pointer) {
  const auto& value = json.at(nlohmann::json::json_pointer(pointer));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace

void Fake::configure(const Options& options) const {
  std::string text = "name=" + name + "\n";
  for (const auto& option : options) text += option + "\n";
  write_file(fs::path(library) += "-conf", text);
}

Strings Fake::journal(const std::string& prefix) const {
  return Finished{0, read_file(fs::path(library) += "-log"), {}}.after(prefix);
}

Strings Fake::calls() const {
  Strings calls;
  for (const auto& line : did_in_app()) {
    if (line.starts_with("cl")) calls.push_back(line);
    if (line == "clGetPlatformInfo platform 0 0 0 0") calls.clear();
  }
  return calls;
}

std::string Story::json(const std::string& pointer) const { return text_at(json_in(out), pointer); }

std::string Story::driver(const std::string& name, const std::string& field) const {
  const auto report = json_in(out);
  for (const auto& entry : report.at("drivers")) {
    if (entry.at("name") == name) return text_at(entry, "/" + field);
  }
  return "no such driver";
}

std::string Story::remedy_for(const std::string& words) const {
  const auto flat = json_in(out).flatten();
  for (const auto& [pointer, value] : flat.items()) {
    if (!pointer.ends_with("/reason") ||
        value.get<std::string>().find(words) == std::string::npos) {
      continue;
    }
    const auto remedy = flat.find(pointer.substr(0, pointer.rfind('/')) + "/remedy");
    if (remedy != flat.end()) return *remedy;
  }
  ADD_FAILURE() << "no reason has \"" << words << "\": " << out;
  return {};
}

Machine::Machine() : root(new_scratch_folder()), variables(target().variables) {
  fs::create_directories(vendors);
  fs::create_directories(root / "layers");
  place_loader(app);
  set_paths("OCL_ICD_VENDORS", {vendors});
  set_paths("OPENCL_LAYER_PATH", {root / "layers"});
  set_paths("CLEAT_CACHE_DIR", {cache});
  set("HOME", root.string());
  if (target().windows && target().launcher.empty()) {
    for (const char* name : {"APPDATA", "LOCALAPPDATA"}) set_paths(name, {root});
  }
  // Shared, so that PoCL compiles each kernel once.
  set("POCL_CACHE_DIR", (target().build / "testing/pocl-cache").string());
  if (!target().windows) set_paths("LD_LIBRARY_PATH", {app});
}

Machine::~Machine() {
  std::error_code ignored;
  fs::remove_all(root, ignored);
}

fs::path Machine::copy(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::remove(to);
  fs::copy_file(from, to);
  return to;
}

void Machine::place_loader(const fs::path& folder) {
  copy(target().loader, folder / target().loader.filename());
  if (target().windows) copy(target().build / "bin/cleat-helper.exe", folder / "cleat-helper.exe");
}

Fake Machine::place(const std::string& name, const Options& options,
                    const std::string& kind) const {
  Fake fake{name, copy(target().library(kind),
                       root / "drivers" / name / ("lib" + name + target().library_suffix))};
  fake.configure(options);
  return fake;
}

Fake Machine::install(const std::string& name, const Options& options,
                      const std::string& kind) const {
  Fake fake = place(name, options, kind);
  register_library(name, fake.library);
  return fake;
}

void Machine::register_library(const std::string& name, const fs::path& library) const {
  write_file(vendors / (name + ".icd"), target().spell(library) + "\n");
}

void Machine::set_paths(const std::string& name, const std::vector<fs::path>& paths) {
  std::string list;
  for (const auto& path : paths) {
    list += (list.empty() ? "" : target().list_separator) + target().spell(path);
  }
  set(name, list);
}

void Machine::follow(const std::string& remedy) {
  static const std::regex for_cmd(R"re("?\b([A-Z_]+)=([^"]*(?=")|\w+))re");
  static const std::regex for_sh(R"(\b([A-Z_]+)=((?:'[^']*'|\\'|[^\s'])*?)\.?(?=\s|$))");
  size_t count = 0;
  for (std::sregex_iterator at(remedy.begin(), remedy.end(), target().windows ? for_cmd : for_sh),
       end;
       at != end; ++at, ++count) {
    const std::string value =
        target().windows ? at->str(2) : tool({"sh", "-c", "printf %s " + at->str(2)}).out;
    if (at->str(1) == "LD_LIBRARY_PATH") {
      search_first(value);
    } else {
      set(at->str(1), value);
    }
  }
  static const std::regex to_unset(R"([Uu]nset ([A-Z_]+))");
  if (std::smatch match; count == 0 && std::regex_search(remedy, match, to_unset)) {
    count = variables.erase(match.str(1));
  }
  EXPECT_GT(count, 0) << remedy;
}

void Machine::search_first(const fs::path& folder) {
  set("LD_LIBRARY_PATH", folder.string() + ":" + variables["LD_LIBRARY_PATH"]);
}

Process Machine::start_built(const std::string& name, const Strings& arguments) const {
  const fs::path program = app / target().program(name).filename();
  if (!fs::exists(program)) copy(target().program(name), program);
  Strings command = target().launcher;
  command.push_back(program.string());
  command.insert(command.end(), arguments.begin(), arguments.end());
  return {command, variables, root};
}

Story Machine::run_client(const std::string& name, const Strings& arguments) const {
  return expect_cleat_answered(start_built(name, arguments).wait());
}

Finished Machine::tool(const Strings& command) const {
  Variables own = target().variables;
  own["HOME"] = root.string();
  Finished finished = Process(command, own, root).wait(std::chrono::minutes(15));  // a build
  EXPECT_EQ(finished.status, 0) << command[0] << ": " << finished.out << finished.log;
  return finished;
}

std::vector<fs::path> Machine::cached_plans() const {
  std::vector<fs::path> plans;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(cache, missing)) {
    if (!entry.path().has_extension()) plans.push_back(entry.path());
  }
  std::ranges::sort(plans, {}, [](const fs::path& plan) { return plan.native().size(); });
  return plans;
}

void Machine::use_usual_cache() {
  if (variables.erase("CLEAT_CACHE_DIR") != 0) hide_machines_cache();
}

void Machine::log_in(const std::string& session) {
  fs::create_directories(root / session);
  use_usual_cache();
  set_paths("XDG_RUNTIME_DIR", {root / session});
}

Story expect_cleat_answered(const Finished& finished) {
  EXPECT_EQ(finished.status, 0) << finished.out << finished.log;
  EXPECT_THAT(finished.lines(), Contains("answered by Cleat"));
  return {finished};
}

}  // namespace harness
