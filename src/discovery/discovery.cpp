#include "discovery/discovery.h"

#include <algorithm>

#include "os/conventions.h"
#include "os/machine.h"
#include "os/path.h"

namespace cleat {
namespace {

constexpr size_t most_entries = 1024;

// Candidates in the order found, up to the limit.
class CandidateList {
 public:
  void add_file(const std::string& path) {
    if (has_room(path)) candidates_.push_back(candidate_from_file(path));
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

  std::vector<Candidate> candidates_;
  std::string first_left_out_;
  int64_t left_out_ = 0;
};

class Search {
 public:
  Search(const Settings& settings, const Host& host, Findings& findings)
      : settings_(settings), host_(host), findings_(findings) {}

  Discovery run() {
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
    add_bundled_rules();
    found_.drivers = drivers_.take();
    if (found_.drivers.empty()) explain_empty_search();
    LibraryFinder finder(host_, settings_.privileged);
    if (settings_.adopt && !is_replaced() && !settings_.strict && !settings_.privileged) {
      for (auto& driver : adoptable_drivers(found_, finder)) {
        found_.drivers.push_back(std::move(driver));
      }
    }
    select_drivers(found_.drivers, settings_.driver_patterns, findings_);
    found_.layers = search_layers();
    for (auto* candidates : {&found_.drivers, &found_.layers}) {
      for (auto& candidate : *candidates) finder.resolve(candidate);
      if (candidates == &found_.drivers && !settings_.strict) {
        find_missing_libraries(*candidates, finder);
      }
      refuse_duplicates(*candidates);
      label_candidates(*candidates);
    }
    return std::move(found_);
  }

 private:
  bool is_replaced() const {
    return !settings_.vendors.empty() || !settings_.vendors_folder.empty();
  }

  Strings prefix_folders() const {
    Strings folders;
    for (const auto& prefix : {settings_.prefix, host_.prefix}) {
      if (!prefix.empty()) folders.push_back(path_in(prefix, "etc/OpenCL/vendors"));
    }
    return folders;
  }

  Strings bundled_folders() const {
    if (host_.own_folder.empty()) return {};
    Strings folders = {path_in(host_.own_folder, "vendors")};
    append(folders, prefix_folders());
    return folders;
  }

  void search_default_places() {
    const os::Sources system = os::system_drivers();
    Strings folders = bundled_folders();
    append(folders, system.folders);
    for (const auto& folder : folders) {
      // conda's loader also reads the folders inside its own, and packages rely on that.
      search_vendors_folder(
          folder, contains(prefix_folders(), folder) && !contains(system.folders, folder));
    }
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
  Strings list_once(const std::string& folder) {
    const os::FileStamp stamp = os::stamp_of(folder);
    for (const auto& listed : listed_) {
      if (listed.is_same_file(stamp)) return {};
    }
    listed_.push_back(stamp);
    return files_in(folder, stamp);
  }

  Strings files_in(const std::string& folder, const os::FileStamp& stamp) {
    if (stamp.kind == os::FileKind::missing) return {};
    os::Listing listing = os::list_folder(folder);
    if (!listing.error.empty()) {
      findings_.push_back(cause::unreadable{.file = folder, .error = listing.error});
    }
    for (auto& name : listing.names) name = path_in(folder, name);
    return std::move(listing.names);
  }

  bool search_vendors_folder(const std::string& folder, bool with_subfolders = false) {
    Strings subfolders;
    for (const auto& file : list_once(folder)) {
      if (has_suffix(file, ".icd")) {
        drivers_.add_file(file);
      } else if (has_suffix(file, ".rules")) {
        add_rules(file);
      } else if (with_subfolders && os::stamp_of(file).kind == os::FileKind::folder) {
        subfolders.push_back(file);
      } else if (!has_suffix(file, ".lay") && found_.other_files.size() < most_entries) {
        found_.other_files.push_back(file);
      }
    }
    const bool exists = os::stamp_of(folder).kind != os::FileKind::missing;
    found_.searched.push_back({folder, exists});
    if (exists) existing_folders_.push_back(folder);
    for (const auto& subfolder : subfolders) search_vendors_folder(os::real_path(subfolder), true);
    return exists;
  }

  void add_rules(const std::string& file) {
    if (found_.rule_files.size() < most_entries) found_.rule_files.push_back(file);
  }

  // An application's own rules hold wherever the variables point the search, and come first.
  void add_bundled_rules() {
    if (host_.own_folder.empty()) return;
    const Strings later = std::exchange(found_.rule_files, {});
    for (const auto& file : list_once(bundled_folders().front())) {
      if (has_suffix(file, ".rules")) add_rules(file);
    }
    append(found_.rule_files, later);
  }

  void explain_empty_search() {
    for (const auto& folder : existing_folders_) {
      findings_.push_back(cause::empty_folder{folder});
    }
    if (is_replaced() || !existing_folders_.empty()) return;
    const Strings system = os::system_vendor_folders();
    findings_.push_back(system.empty() ? Finding(cause::nothing_registered{})
                                       : cause::no_folder{system.front()});
  }

  std::vector<Candidate> search_layers() {
    os::Sources sources{{settings_.layers_folder}, {}, {}};
    if (settings_.layers_folder.empty()) {
      sources = os::system_layers();
    } else if (!os::stamp_of(settings_.layers_folder).exists()) {
      findings_.push_back(cause::matches_nothing{.variable = "OPENCL_LAYER_PATH",
                                                 .value = settings_.layers_folder});
    }
    CandidateList layers;
    for (const auto& folder : sources.folders) {
      for (const auto& file : files_in(folder, os::stamp_of(folder))) {
        if (has_suffix(file, ".lay")) layers.add_file(file);
      }
    }
    layers.add_registrations(sources.registrations);
    for (const auto& library : settings_.layer_files) layers.add_library("OPENCL_LAYERS", library);
    return layers.take();
  }

  const Settings& settings_;
  const Host& host_;
  Findings& findings_;
  CandidateList drivers_;
  Discovery found_;
  std::vector<os::FileStamp> listed_;
  Strings existing_folders_;
};

}  // namespace

Discovery discover(const Settings& settings, const Host& host, Findings& findings) {
  return Search(settings, host, findings).run();
}

}  // namespace cleat
