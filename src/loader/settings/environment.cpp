#include "loader/settings/environment.h"

#include <algorithm>

#include "os/conventions.h"
#include "os/files.h"
#include "os/process.h"

namespace cleat {
namespace {

bool starts_with_name(std::string_view entry, std::string_view name) {
  // Each variable meets some fifty prefixes at every start.
  if (!entry.empty() && !name.empty() && (entry[0] | 0x20) != (name[0] | 0x20)) return false;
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

bool Environment::has(std::string_view name) const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [&](const std::string& entry) { return is_entry_for(entry, name); });
}

void Environment::set(std::string_view name, std::string_view value) {
  std::erase_if(entries_, [&](const std::string& entry) { return is_entry_for(entry, name); });
  entries_.push_back(concat({name, "=", value}));
}

void Environment::prepend(std::string_view name, const Strings& items) {
  Strings list = items;
  if (auto present = get(name); !present.empty()) list.push_back(std::move(present));
  set(name, join(list, {&os::conventions.list_separator, 1}));
}

Strings Environment::library_path() const {
  const std::string value = get(os::conventions.library_path_variable);
  if (value.empty()) return {};
  Strings folders;
  if (os::conventions.library_path_may_be_relative) {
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

bool starts_with_one_of(std::string_view entry, const Strings& prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const std::string& prefix) { return starts_with_name(entry, prefix); });
}

}  // namespace cleat
