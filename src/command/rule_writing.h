// Changing the text of a rules file, with every other line left as it is.
#pragma once

#include "loader/discovery/rules/rules.h"

namespace cleat {

// For a device of just this name: device= if a glob can say that, and otherwise name=.
Condition condition_for_name(const std::string& name);

// One line that parse_rules() accepts. In a glob, `?` stands for each byte that a line cannot hold.
std::string rule_line(const Rule& rule);

// These give UTF-8, and fail on what is not text or would grow too large to be read.
//
// A `prefer` goes before the others, though not before those for one program unless it is such a
// one too. A rule that is there already keeps its line, which for a `prefer` moves.
Result<std::string> with_rule(std::string_view bytes, std::string_view file, const Rule& rule);
Result<std::string> without_line(std::string_view bytes, std::string_view file, size_t number);

}  // namespace cleat
