#include "loader/discovery/devices/selector.h"

#include <algorithm>
#include <set>
#include <span>

#include "base/escape.h"
#include "loader/api/opencl.h"

namespace cleat {
namespace {

bool is_hexadecimal(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// A comma in brackets belongs to a name, also on a machine that lacks the device.
Strings split_into_terms(std::string_view text) {
  const size_t last_close = text.find_last_of(")]");
  Strings terms(1);
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '[') ++depth;
    if ((text[at] == ')' || text[at] == ']') && depth > 0) --depth;
    if (text[at] == ',' &&
        (depth == 0 || last_close == std::string_view::npos || at > last_close)) {
      terms.emplace_back();
    } else {
      terms.back() += text[at];
    }
  }
  return terms;
}

// Without a prefix, 01:00 is the first match of the word 01.
bool is_bare_address(std::string_view text) {
  return (contains(text, ".") || std::ranges::count(text, ':') == 2) &&
         !pci_prefix_in(text).empty();
}

// As nvidia-smi, a line of `nvidia-smi -L` or `cleat devices` has it. Empty if it is none.
std::string bare_uuid_in(std::string_view text) {
  constexpr std::string_view label = "(uuid: ";
  if (const size_t at = text.find(label); at != std::string_view::npos && text.ends_with(')')) {
    text = text.substr(at + label.size());
    text.remove_suffix(1);
  }
  const bool is_marked =
      text.starts_with("gpu-") || text.starts_with("mig-") || text.find('-') == 8;
  return is_marked ? uuid_prefix_in(text) : std::string();
}

// Names and addresses have colons too, so only a number or `rank` after the last one counts.
std::string_view take_which(std::string_view text, uint64_t rank, Term& term) {
  const size_t colon = text.rfind(':');
  const bool alone = colon == std::string_view::npos;
  const std::string_view what = alone ? "*" : trim(text.substr(0, colon));
  const std::string_view which = trim(text.substr(colon + 1));
  if (what.starts_with("pci") && contains(what, "=") && !contains(what, ".")) return text;
  if (is_bare_address(text)) return text;
  term.wraps = which == "rank";
  term.which = term.wraps ? rank : parse_number(which);
  term.is_index = alone && term.which && !term.wraps;
  return term.which ? what : text;
}

void read_what(std::string_view what, Term& term) {
  const auto take = [&](Term::Kind kind, std::string value) {
    if (value.empty()) return;
    term.kind = kind;
    term.value = std::move(value);
  };
  const std::string_view key = trim(what.substr(0, what.find('=')));
  const std::string_view value = trim(what.substr(what.find('=') + 1));
  if (is_type_word(what)) {
    take(Term::Kind::type, std::string(what));
  } else if (auto requirement = parse_requirement(what)) {
    if (!requirement->empty()) term.kind = Term::Kind::requirement;
    term.requirement = std::move(*requirement);
  } else if (key == "uuid" && key != what) {
    take(Term::Kind::uuid, uuid_prefix_in(value));
  } else if (key == "pci" && key != what) {
    take(Term::Kind::pci, pci_prefix_in(value));
  } else if (!what.empty() && !is_type_word(trim(what.substr(0, what.find(':'))))) {
    term.kind = Term::Kind::words;
    term.glob = concat({"*", what, "*"});
    take(Term::Kind::uuid, bare_uuid_in(what));
    if (is_bare_address(what)) take(Term::Kind::pci, pci_prefix_in(what));
  }
}

// A WHICH belongs to the whole, and a number among the conditions is part of a name.
void read_conditions(std::string_view text, uint64_t rank, Term& term) {
  Strings conditions = split(text, '&');
  if (contains(conditions.back(), ":")) {
    conditions.back() = std::string(take_which(trim(conditions.back()), rank, term));
  }
  term.kind = Term::Kind::all;
  for (const auto& condition : conditions) {
    Term& part = term.parts.emplace_back(Term{std::string(trim(condition))});
    read_what(part.text, part);
    if (part.kind == Term::Kind::mistake || part.text.starts_with('!')) {
      term.kind = Term::Kind::mistake;
    }
  }
}

// Normalises a name, so that it still matches after being shown, pasted and split at its commas.
std::string name_key(std::string_view name) {
  Strings parts;
  for (const auto& part : split(name, ',')) {
    if (!trim(part).empty()) parts.emplace_back(trim(part));
  }
  return lower(printable(join(parts, ",")));
}

std::string without_mark(const Term& term) {
  return lower(trim(std::string_view(term.text).substr(term.removes ? 1 : 0)));
}

// The name is tried whole first, since it may end as a WHICH does.
std::optional<Term> as_whole_name(std::string text, const Term& last,
                                  const std::set<std::string>& keys) {
  Term term{std::move(text)};
  term.removes = term.text.starts_with('!');
  term.kind = Term::Kind::name;
  const std::string rest = without_mark(term);
  term.value = name_key(rest);
  if (keys.contains(term.value)) return term;
  term.value = name_key(take_which(rest, last.which.value_or(0), term));
  return keys.contains(term.value) ? std::optional(term) : std::nullopt;
}

}  // namespace

Selector parse_selector(std::string_view text, uint64_t rank) {
  Selector terms;
  for (const auto& typed : split_into_terms(text)) {
    if (trim(typed).empty()) continue;
    Term term{std::string(trim(typed))};
    term.removes = term.text.starts_with('!');
    const std::string rest = without_mark(term);
    if (contains(rest, "&")) {
      read_conditions(rest, rank, term);
    } else {
      read_what(take_which(rest, rank, term), term);
    }
    terms.push_back(std::move(term));
  }
  return terms;
}

Selector with_whole_names(const Selector& selector, const Strings& device_names) {
  std::set<std::string> keys;
  size_t most_parts = 1;
  for (const auto& name : device_names) {
    if (std::string key = name_key(name); !key.empty()) keys.insert(std::move(key));
    most_parts = std::max(most_parts, split(name, ',').size());
  }
  Selector terms;
  for (size_t first = 0; first < selector.size();) {
    Term longest = selector[first];
    size_t next = first + 1;
    std::string text;
    for (size_t last = first; last < std::min(first + most_parts, selector.size()); ++last) {
      text += concat({last == first ? "" : ", ", selector[last].text});
      if (last == first && longest.kind == Term::Kind::type) continue;
      if (auto name = as_whole_name(text, selector[last], keys)) {
        longest = std::move(*name);
        next = last + 1;
      }
    }
    terms.push_back(std::move(longest));
    first = next;
  }
  return terms;
}

std::string index_as_name(const Term& term) {
  return concat({term.removes ? "!*" : "*", without_mark(term)});
}

std::string uuid_prefix_in(std::string_view text) {
  // nvidia-smi writes GPU- or MIG- before it.
  const bool prefixed = text.starts_with("gpu-") || text.starts_with("mig-");
  std::string digits = replace_all(text.substr(prefixed ? 4 : 0), "-", "");
  return is_hexadecimal(digits) ? digits : std::string();
}

// [DOMAIN:]BUS:DEVICE[.FUNCTION], with any number of leading zeros.
std::string pci_prefix_in(std::string_view text) {
  const size_t dot = std::min(text.find('.'), text.size());
  Strings parts = split(text.substr(0, dot), ':');
  if (parts.size() == 2) parts.insert(parts.begin(), "0");
  if (parts.size() != 3 || !std::all_of(parts.begin(), parts.end(), is_hexadecimal)) return {};
  size_t width = 4;
  for (auto& part : parts) {
    part.erase(0, part.find_first_not_of('0'));
    part.insert(0, width - std::min(width, part.size()), '0');
    width = 2;
  }
  const std::string_view function = text.substr(std::min(dot + 1, text.size()));
  if (dot < text.size() && (function.size() != 1 || !is_hexadecimal(function))) return {};
  return concat({join(parts, ":"), ".", function});
}

bool has_uuid(const DeviceInfo& device, std::string_view prefix) {
  return replace_all(device.identity.uuid, "-", "").starts_with(prefix);
}

bool is_type_word(std::string_view word) {
  return contains(split("* gpu dgpu igpu cpu accelerator custom duplicate", ' '), word);
}

bool type_needs_identity(std::string_view word) {
  return word == "dgpu" || word == "igpu" || word == "duplicate";
}

bool is_of_type(const DeviceInfo& device, std::string_view word) {
  if (word == "duplicate") return device.choice.is_duplicate;
  if (word == "cpu") return (device.type & CL_DEVICE_TYPE_CPU) != 0;
  if (word == "accelerator") return (device.type & CL_DEVICE_TYPE_ACCELERATOR) != 0;
  if (word == "custom") return (device.type & CL_DEVICE_TYPE_CUSTOM) != 0;
  if (word == "*") return true;
  return (device.type & CL_DEVICE_TYPE_GPU) != 0 &&
         (word == "gpu" || (word == "igpu") == device.identity.shares_host_memory);
}

bool term_matches(const Term& term, const PlatformInfo& platform, const DeviceInfo& device) {
  if (!term.glob.empty() &&
      (glob_matches(term.glob, device.name) || glob_matches(term.glob, device.vendor) ||
       glob_matches(term.glob, platform.name))) {
    return true;
  }
  switch (term.kind) {
    case Term::Kind::type:
      return is_of_type(device, term.value);
    case Term::Kind::uuid:
      return has_uuid(device, term.value);
    case Term::Kind::pci:
      return device.identity.pci_address.starts_with(term.value);
    case Term::Kind::name:
      return name_key(device.name) == term.value || contains(name_key(device.vendor), term.value) ||
             contains(name_key(platform.name), term.value);
    case Term::Kind::requirement:
      return std::ranges::all_of(
          term.requirement, [&](const Condition& one) { return meets_requirement(one, device); });
    case Term::Kind::all:
      return std::ranges::all_of(
          term.parts, [&](const Term& part) { return term_matches(part, platform, device); });
    default:
      return false;
  }
}

std::string missed_condition(const Selector& selector, const PlatformInfo& platform,
                             const DeviceInfo& device) {
  std::string missed;
  ptrdiff_t furthest = -1;
  for (const auto& term : selector) {
    if (term.removes || (term.kind != Term::Kind::all && term.kind != Term::Kind::requirement)) {
      continue;
    }
    const auto parts = term.parts.empty() ? std::span(&term, 1) : std::span(term.parts);
    const auto first = std::ranges::find_if_not(
        parts, [&](const Term& part) { return term_matches(part, platform, device); });
    if (first == parts.end() || first - parts.begin() <= furthest) continue;
    furthest = first - parts.begin();
    missed = first->text;
  }
  return missed;
}

bool terms_need_identity(const Selector& selector) {
  return std::ranges::any_of(selector, [](const Term& term) {
    return term.kind == Term::Kind::uuid || term.kind == Term::Kind::pci ||
           type_needs_identity(term.value) || terms_need_identity(term.parts);
  });
}

}  // namespace cleat
