#include "discovery/devices/selector.h"

#include <algorithm>

#include "api/opencl.h"

namespace cleat {
namespace {

bool is_hexadecimal(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// [DOMAIN:]BUS:DEVICE[.FUNCTION], with any number of leading zeros. Empty if it is none.
std::string canonical_pci_address(std::string_view text) {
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

// Names and addresses have colons too, so only a number or `rank` after the last one counts.
std::string_view take_which(std::string_view text, uint64_t rank, Term& term) {
  const size_t colon = text.rfind(':');
  const bool alone = colon == std::string_view::npos;
  const std::string_view what = alone ? "*" : trim(text.substr(0, colon));
  const std::string_view which = trim(text.substr(colon + 1));
  if (what.starts_with("pci") && contains(what, "=") && !contains(what, ".")) return text;
  term.wraps = which == "rank";
  term.which = term.wraps ? rank : parse_number(which);
  return term.which ? what : text;
}

void read_what(std::string_view what, Term& term) {
  const std::string_view key = trim(what.substr(0, what.find('=')));
  const std::string_view value = trim(what.substr(what.find('=') + 1));
  if (is_type_word(what)) {
    term.kind = Term::Kind::type;
    term.value = what;
  } else if (key == "uuid" && key != what) {
    // nvidia-smi writes GPU- or MIG- before it.
    const bool prefixed = value.starts_with("gpu-") || value.starts_with("mig-");
    term.value = replace_all(value.substr(prefixed ? 4 : 0), "-", "");
    if (is_hexadecimal(term.value)) term.kind = Term::Kind::uuid;
  } else if (key == "pci" && key != what) {
    term.value = canonical_pci_address(value);
    if (!term.value.empty()) term.kind = Term::Kind::pci;
  } else if (!what.empty() && !is_type_word(trim(what.substr(0, what.find(':'))))) {
    term.kind = Term::Kind::words;
    term.value = concat({"*", what, "*"});
  }
}

}  // namespace

Selector parse_selector(std::string_view text, uint64_t rank) {
  Selector terms;
  for (const auto& typed : split(text, ',')) {
    if (trim(typed).empty()) continue;
    Term term{std::string(trim(typed))};
    term.removes = term.text.starts_with('!');
    const std::string rest = lower(trim(std::string_view(term.text).substr(term.removes ? 1 : 0)));
    read_what(take_which(rest, rank, term), term);
    terms.push_back(std::move(term));
  }
  return terms;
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
  switch (term.kind) {
    case Term::Kind::type:
      return is_of_type(device, term.value);
    case Term::Kind::uuid:
      return replace_all(device.identity.uuid, "-", "").starts_with(term.value);
    case Term::Kind::pci:
      return device.identity.pci_address.starts_with(term.value);
    case Term::Kind::words:
      return glob_matches(term.value, device.name) || glob_matches(term.value, device.vendor) ||
             glob_matches(term.value, platform.name);
    default:
      return false;
  }
}

}  // namespace cleat
