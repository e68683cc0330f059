#include "settings/environment.h"

#include "build_config.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/process.h"

namespace cleat {
namespace {

bool starts_with_name(std::string_view entry, std::string_view name) {
  if (!os::conventions.names_ignore_case) return entry.starts_with(name);
  return lower(entry.substr(0, name.size())) == lower(name);
}

bool is_entry_for(std::string_view entry, std::string_view name) {
  return entry.size() > name.size() && entry[name.size()] == '=' && starts_with_name(entry, name);
}

}  // namespace

Environment Environment::of_this_process() { return Environment(os::environment()); }

std::string Environment::get(std::string_view name) const {
  for (const auto& entry : entries_) {
    if (is_entry_for(entry, name)) return entry.substr(name.size() + 1);
  }
  return {};
}

void Environment::prepend(std::string_view name, const Strings& items) {
  Strings list = items;
  if (auto present = get(name); !present.empty()) list.push_back(std::move(present));
  std::erase_if(entries_, [&](const std::string& entry) { return is_entry_for(entry, name); });
  entries_.push_back(concat({name, "=", join(list, {&os::conventions.list_separator, 1})}));
}

Strings Environment::library_path() const {
  const std::string value = get(os::conventions.library_path_variable);
  if (value.empty()) return {};
  Strings folders;
  if (os::conventions.library_path_comes_first) {
    for (const auto& folder : split(replace_all(value, ";", ":"), ':')) {
      add_once(folders, folder.empty() ? "." : folder);
    }
  } else {
    // Nothing may be loaded from the current folder, so relative entries do not count.
    for (const auto& folder : split(replace_all(value, "\"", ""), ';')) {
      if (os::is_absolute(folder)) add_once(folders, folder);
    }
  }
  return folders;
}

Strings Environment::steering_entries() const {
  const Strings prefixes = split(build::steering_variables, '\n');
  Strings steering;
  for (const auto& entry : entries_) {
    if (entry.find('=') + 1 == entry.size()) continue;  // empty means unset
    for (const std::string_view prefix : prefixes) {
      const bool exception = prefix.front() == '!';
      if (!starts_with_name(entry, prefix.substr(exception ? 1 : 0))) continue;
      if (!exception) steering.push_back(entry);
      break;
    }
  }
  sort_unique(steering);
  return steering;
}

}  // namespace cleat
