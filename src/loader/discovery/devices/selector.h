// The terms of CLEAT_DEVICES. See docs/devices.md.
//
// This parses them, and says whether one term matches one device. choice.h applies them to the
// list. `gpu&memory>=2G:1,!intel` is two terms. The first has two parts and a WHICH of 1, so it
// takes the second such GPU. The second removes each device that matches the word.
#pragma once

#include "loader/discovery/rules/rules.h"

namespace cleat {

struct Term {
  enum class Kind : uint8_t { type, uuid, pci, words, name, requirement, all, mistake };

  std::string text;  // as typed
  bool removes = false;
  Kind kind = Kind::mistake;
  // A type word, a UUID's first digits, the start of a whole PCI address, or a device's whole name.
  std::string value{};
  // For words. A UUID or address that has no prefix may be part of a name too.
  std::string glob{};
  std::optional<uint64_t> which{};
  bool wraps = false;     // `which` is a rank, which goes round the matches
  bool is_index = false;  // it is a plain number
  std::vector<Condition> requirement{};
  std::vector<Term> parts{};  // that & has joined
};

using Selector = std::vector<Term>;

// A term that makes no sense matches nothing.
Selector parse_selector(std::string_view text, uint64_t rank);
// Makes one term of each run of terms that spells one of these names, whatever it contains.
Selector with_whole_names(const Selector& selector, const Strings& device_names);

// The term that seeks the digits of this plain number in the names.
std::string index_as_name(const Term& term);

// These words are in lower case. The rules use them too.
bool is_type_word(std::string_view word);
bool is_of_type(const DeviceInfo& device, std::string_view word);
bool type_needs_identity(std::string_view word);

// These take what follows uuid= and pci=, in lower case. Empty if it is none.
std::string uuid_prefix_in(std::string_view text);
std::string pci_prefix_in(std::string_view text);
bool has_uuid(const DeviceInfo& device, std::string_view prefix);

// Apart from the term's WHICH.
bool term_matches(const Term& term, const PlatformInfo& platform, const DeviceInfo& device);
// The first condition that the device misses, in a term that has several or is a requirement. Among
// such terms, it takes the one with the most conditions met. Empty if there is none.
std::string missed_condition(const Selector& selector, const PlatformInfo& platform,
                             const DeviceInfo& device);
bool terms_need_identity(const Selector& selector);

}  // namespace cleat
