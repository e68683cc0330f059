// The terms of CLEAT_DEVICES. See docs/devices.md.
#pragma once

#include "base/platform_info.h"

namespace cleat {

struct Term {
  enum class Kind : uint8_t { type, uuid, pci, words, mistake };

  std::string text;  // as typed
  bool removes = false;
  Kind kind = Kind::mistake;
  // A type word, a UUID's first digits, the start of a whole PCI address, or a glob.
  std::string value{};
  std::optional<uint64_t> which{};
  bool wraps = false;  // `which` is a rank, which goes round the matches
};

using Selector = std::vector<Term>;

// A term that makes no sense matches nothing.
Selector parse_selector(std::string_view text, uint64_t rank);

// These words are in lower case. The rules use them too.
bool is_type_word(std::string_view word);
bool is_of_type(const DeviceInfo& device, std::string_view word);
bool type_needs_identity(std::string_view word);

// Apart from the term's WHICH.
bool term_matches(const Term& term, const PlatformInfo& platform, const DeviceInfo& device);

}  // namespace cleat
