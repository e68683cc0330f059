#include "loader/discovery/discovery.h"

#include <algorithm>

#include "loader/discovery/displaced_loader.h"
#include "loader/discovery/settings_file.h"
#include "os/conventions.h"
#include "os/machine.h"
#include "os/path.h"

namespace cleat {
namespace {

constexpr size_t most_entries = 1024;

Strings files_in(const std::string& folder, const os::FileStamp& stamp, Findings& findings) {
  if (stamp.kind == os::FileKind::missing) return {};
  os::Listing listing = os::list_folder(folder);
  if (!listing.error.empty()) {
    findings.push_back(cause::unreadable{.file = folder, .error = listing.error});
  }
  for (auto& name : listing.names) name = path_in(folder, name);
  return std::move(listing.names);
}

void add_rules(Strings& files, const std::string& file) {
  if (files.size() < most_entries) files.push_back(file);
}

bool is_settings_file(const std::string& path) {
  return lower(file_name(path)) == settings_file_name;
}

// Candidates in the order found, up to the limit.
class CandidateList {
 public:
  explicit CandidateList(os::Confinement confinement) : confinement_(confinement) {}

  void add_file(const std::string& path) {
    if (has_room(path)) candidates_.push_back(candidate_from_file(path, confinement_));
  }

  void add_library(std::string_view source, const std::string& library, bool listed_first = false) {
    if (!has_room(library)) return;
    candidates_.push_back(candidate_from_name(source, library));
    candidates_.back().listed_first = listed_first;
  }

  void add_registrations(const std::vector<os::Registration>& registrations) {
    for (const auto& entry : registrations) {
      if (has_room(entry.source)) add(entry);
    }
  }

  std::vector<Candidate> take() {
    if (left_out_ != 0) {
      add({first_left_out_, {}, cause::too_many_entries{decimal(left_out_)}});
    }
    return std::move(candidates_);
  }

 private:
  bool has_room(const std::string& entry) {
    if (candidates_.size() < most_entries) return true;
    if (left_out_++ == 0) first_left_out_ = entry;
    return false;
  }

  void add(const os::Registration& entry) {
    candidates_.push_back(candidate_from_name(entry.source, entry.library));
    candidates_.back().refusal = entry.refusal;
  }

  const os::Confinement confinement_;
  std::vector<Candidate> candidates_;
  std::string first_left_out_;
  int64_t left_out_ = 0;
};

class Search {
 public:
  Search(const Settings& settings, const Host& host, Findings& findings)
      : settings_(settings), host_(host), findings_(findings) {
    if (!host.own_folder.empty()) bundle_ = os::stamp_of(bundled_folders().front());
  }

  // Returns the settings files, the strongest first. Their settings may change what finish() finds.
  Strings list_folders() {
    for (const auto& library : settings_.driver_files) {
      drivers_.add_library("OCL_ICD_FILENAMES", library, true);
    }
    if (!settings_.vendors.empty()) {
      for (const auto& entry : vendors_entries()) search_vendors_entry(entry);
    } else if (!settings_.vendors_folder.empty()) {
      search_named_folder(settings_.vendors_folder, "OPENCL_VENDOR_PATH");
    } else {
      search_default_places();
    }
    if (!displaced_.wheel.empty()) search_vendors_folder(displaced_.wheel);
    found_.drivers = drivers_.take();
    if (found_.drivers.empty()) explain_empty_search();
    if (is_replaced()) {
      add_bundle_left_out();
      note_rules_left_out();
    }
    put_rule_files_in_order();
    const std::string users = path_in(settings_.config_folder, settings_file_name);
    if (!settings_.config_folder.empty() && os::stamp_of(users).exists()) {
      settings_files_.insert(settings_files_.begin(), users);
    }
    return std::move(settings_files_);
  }

  Discovery finish() {
    if (settings_.adopt && !is_replaced() && !settings_.strict && !settings_.privileged) {
      for (auto& driver : adoptable_drivers(found_, finder_)) {
        found_.drivers.push_back(std::move(driver));
      }
    }
    select_drivers(found_.drivers, settings_.driver_patterns, host_.confinement, findings_);
    found_.layers = search_layers();
    for (auto* candidates : {&found_.drivers, &found_.layers}) {
      for (auto& candidate : *candidates) finder_.resolve(candidate);
      if (candidates == &found_.drivers && !settings_.strict) {
        find_missing_libraries(*candidates, finder_);
      }
      refuse_duplicates(*candidates);
      label_candidates(*candidates);
    }
    imply_fallback_rules();
    return std::move(found_);
  }

 private:
  bool is_replaced() const {
    return !settings_.vendors.empty() || !settings_.vendors_folder.empty();
  }

  Strings prefix_folders() const {
    Strings folders;
    Strings prefixes = displaced_.prefixes;
    append(prefixes, {settings_.prefix, host_.prefix});
    for (const auto& prefix : prefixes) {
      if (!prefix.empty()) folders.push_back(path_in(prefix, "etc/OpenCL/vendors"));
    }
    return folders;
  }

  Strings bundled_folders() const {
    if (host_.own_folder.empty()) return {};
    Strings folders = {path_in(host_.own_folder, "vendors")};
    if (!displaced_.bundle.empty()) folders.insert(folders.begin(), displaced_.bundle);
    append(folders, prefix_folders());
    return folders;
  }

  void search_default_places() {
    const os::Sources system = os::system_drivers();
    for (const auto& folder : bundled_folders()) {
      const bool is_environments =
          contains(prefix_folders(), folder) && !contains(system.folders, folder);
      // conda's loader also reads the folders inside its own, and packages rely on that.
      search_vendors_folder(folder, is_environments);
    }
    for (const auto& folder : system.folders) search_vendors_folder(folder);
    for (const auto& other : system.others) found_.searched.push_back({other});
    drivers_.add_registrations(system.registrations);
  }

  Strings vendors_entries() const {
    // The other loaders take one name, which may contain the separator.
    if (os::stamp_of(settings_.vendors).exists()) return {settings_.vendors};
    return split_list(settings_.vendors, os::conventions.list_separator);
  }

  void search_vendors_entry(const std::string& entry) {
    const os::FileKind kind = os::stamp_of(entry).kind;
    if (kind != os::FileKind::folder && has_suffix(entry, ".icd")) {
      const std::string file = locate_icd_file(entry);
      found_.searched.push_back({file, os::stamp_of(file).exists()});
      if (!found_.searched.back().exists) {
        findings_.push_back(cause::vendors_gone{.variable = "OCL_ICD_VENDORS", .path = file});
      }
      drivers_.add_file(file);
    } else if (kind == os::FileKind::folder ||
               (kind != os::FileKind::regular && !is_bare_name(entry) && !is_library_name(entry))) {
      search_named_folder(entry, "OCL_ICD_VENDORS");
    } else {
      if (kind == os::FileKind::missing &&
          (is_bare_name(entry) ? !is_library_name(entry) : !contains(entry, "$"))) {
        findings_.push_back(cause::vendors_gone{.variable = "OCL_ICD_VENDORS", .path = entry});
      }
      drivers_.add_library("OCL_ICD_VENDORS", entry);
    }
  }

  std::string locate_icd_file(const std::string& entry) const {
    if (!is_bare_name(entry)) return entry;
    Strings folders = {settings_.vendors_folder};
    if (settings_.vendors_folder.empty()) {
      folders = bundled_folders();
      append(folders, os::system_vendor_folders());
    }
    const std::string file = find_in(folders, entry);
    return file.empty() ? entry : file;
  }

  void search_named_folder(const std::string& folder, std::string_view variable) {
    if (!search_vendors_folder(folder)) {
      findings_.push_back(cause::vendors_gone{.variable = variable, .path = folder});
    }
  }

  // The files of a folder that has not been listed before.
  Strings list_once(const std::string& folder, const os::FileStamp& stamp, Findings& findings) {
    for (const auto& listed : listed_) {
      if (listed.is_same_file(stamp)) return {};
    }
    listed_.push_back(stamp);
    return files_in(folder, stamp, findings);
  }

  bool search_vendors_folder(const std::string& folder, bool with_subfolders = false) {
    const os::FileStamp stamp = os::stamp_of(folder);
    Strings subfolders;
    for (const auto& file : list_once(folder, stamp, findings_)) {
      if (has_suffix(file, ".icd")) {
        drivers_.add_file(file);
      } else if (has_suffix(file, ".rules")) {
        add_rules(stamp.is_same_file(bundle_) ? bundled_rules_ : found_.rule_files, file);
      } else if (is_settings_file(file)) {
        settings_files_.insert(
            stamp.is_same_file(bundle_) ? settings_files_.begin() : settings_files_.end(), file);
      } else if (with_subfolders && os::stamp_of(file).kind == os::FileKind::folder) {
        subfolders.push_back(file);
      } else if (!has_suffix(file, ".lay") && found_.other_files.size() < most_entries) {
        found_.other_files.push_back(file);
      }
    }
    const bool exists = stamp.kind != os::FileKind::missing;
    found_.searched.push_back({folder, exists});
    if (exists) existing_folders_.push_back(folder);
    for (const auto& subfolder : subfolders) {
      search_vendors_folder(os::real_path(subfolder, host_.confinement).value_or(subfolder), true);
    }
    return exists;
  }

  // An application's own rules and fallback drivers hold wherever the variables point the search.
  void add_bundle_left_out() {
    if (bundle_.kind == os::FileKind::missing) return;
    const Strings files = list_once(bundled_folders().front(), bundle_, findings_);
    for (const auto& file : files) {
      if (has_suffix(file, ".rules")) add_rules(bundled_rules_, file);
      if (is_settings_file(file)) settings_files_.insert(settings_files_.begin(), file);
    }
    bundled_fallbacks_ = rules_for_this_program(bundled_rules_);
    for (const auto& file : files) {
      if (!has_suffix(file, ".icd") || found_.drivers.size() >= most_entries) continue;
      Candidate driver = candidate_from_file(file, host_.confinement);
      Candidate resolved = driver;
      finder_.resolve(resolved);
      if (possible_fallback(bundled_fallbacks_, resolved.library) == nullptr) continue;
      driver.is_from_unsearched_bundle = true;
      found_.drivers.push_back(std::move(driver));
    }
  }

  // The rule may need more than a name. So the driver is made a fallback, whatever it answers.
  void imply_fallback_rules() {
    for (const auto& driver : found_.drivers) {
      if (!driver.is_from_unsearched_bundle || driver.refusal) continue;
      if (const Rule* rule = possible_fallback(bundled_fallbacks_, driver.library)) {
        found_.implied_rules.push_back(*rule);
        found_.implied_rules.back().conditions = {{.value = driver.library}};
      }
    }
  }

  void note_rules_left_out() {
    Strings folders = prefix_folders();
    append(folders, os::system_vendor_folders());
    Strings files;
    Findings not_searched;
    for (const auto& folder : folders) {
      for (const auto& file : list_once(folder, os::stamp_of(folder), not_searched)) {
        if (is_settings_file(file) ||
            (has_suffix(file, ".rules") && !rules_for_this_program({file}).empty())) {
          files.push_back(file);
        }
      }
    }
    if (files.empty()) return;
    findings_.push_back(cause::rules_left_out{
        .variable = settings_.vendors.empty() ? "OPENCL_VENDOR_PATH" : "OCL_ICD_VENDORS",
        .files = join(files, ", ")});
  }

  // Mistakes are reported when the rules in force are read.
  Rules rules_for_this_program(const Strings& files) const {
    Findings mistakes;
    Rules rules = read_rules(files, mistakes);
    const Strings paths = program_paths_for(rules, settings_, host_);
    return rules_for_program(std::move(rules), paths, host_.confinement);
  }

  void put_rule_files_in_order() {
    Strings& files = found_.rule_files;
    files.insert(files.begin(), bundled_rules_.begin(), bundled_rules_.end());
    found_.first_user_file = files.size();
    append(files, user_rule_files(settings_.config_folder, findings_));
  }

  void explain_empty_search() {
    for (const auto& folder : existing_folders_) {
      findings_.push_back(cause::empty_folder{.folder = folder, .command = ""});
    }
    if (is_replaced() || !existing_folders_.empty()) return;
    const Strings system = os::system_vendor_folders();
    findings_.push_back(system.empty() ? Finding(cause::nothing_registered{})
                                       : cause::no_folder{.folder = system.front(), .command = ""});
  }

  std::vector<Candidate> search_layers() {
    os::Sources sources{{settings_.layers_folder}, {}, {}};
    if (settings_.layers_folder.empty()) {
      sources = os::system_layers();
    } else if (!os::stamp_of(settings_.layers_folder).exists()) {
      findings_.push_back(cause::matches_nothing{.variable = "OPENCL_LAYER_PATH",
                                                 .value = settings_.layers_folder});
    }
    CandidateList layers(host_.confinement);
    for (const auto& folder : sources.folders) {
      for (const auto& file : files_in(folder, os::stamp_of(folder), findings_)) {
        if (has_suffix(file, ".lay")) layers.add_file(file);
      }
    }
    layers.add_registrations(sources.registrations);
    for (const auto& library : settings_.layer_files) layers.add_library("OPENCL_LAYERS", library);
    return layers.take();
  }

  const Settings& settings_;
  const Host& host_;
  const DisplacedPlaces displaced_ = displaced_places(settings_, host_);
  Findings& findings_;
  LibraryFinder finder_{host_, settings_.privileged};
  CandidateList drivers_{host_.confinement};
  Discovery found_;
  std::vector<os::FileStamp> listed_;
  Strings existing_folders_;
  os::FileStamp bundle_;  // vendors/ beside the library
  Strings bundled_rules_;
  Strings settings_files_;
  Rules bundled_fallbacks_;
};

}  // namespace

Discovery discover(const Settings& settings, const Host& host, Findings& findings) {
  Search search(settings, host, findings);
  search.list_folders();
  return search.finish();
}

Discovery discover_and_configure(Settings& settings, const Host& host, Findings& findings) {
  Findings of_search;
  Search search(settings, host, of_search);
  const Strings files = search.list_folders();
  if (!files.empty()) {
    findings.clear();
    const auto lines = read_settings_files(files, findings);
    settings = read_settings(settings.environment, settings.privileged, findings, lines);
  }
  Discovery found = search.finish();
  findings.insert(findings.end(), of_search.begin(), of_search.end());
  return found;
}

Strings user_rule_files(const std::string& folder, Findings& findings) {
  // A service often runs with the HOME of someone else, which it may not enter.
  const os::FileStamp stamp = folder.empty() ? os::FileStamp() : os::stamp_of(folder);
  if (stamp.kind != os::FileKind::folder) return {};
  Strings files;
  for (const auto& file : files_in(folder, stamp, findings)) {
    // An editor's lock file starts with a dot.
    if (has_suffix(file, ".rules") && !file_name(file).starts_with('.')) add_rules(files, file);
  }
  std::stable_partition(files.begin(), files.end(),
                        [](const std::string& file) { return file_name(file) == user_rules_name; });
  return files;
}

Strings program_paths_for(const Rules& rules, const Settings& settings, const Host& host) {
  return rules_name_programs(rules) ? program_paths(settings, host) : Strings();
}

}  // namespace cleat
