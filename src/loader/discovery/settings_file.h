// cleat.conf: settings without variables. See docs/configuration.md.
#pragma once

#include "loader/settings/settings.h"

namespace cleat {

inline constexpr std::string_view settings_file_name = "cleat.conf";

// The last line comes first, since it outranks the others. A bad one becomes a finding.
std::vector<Variable> parse_settings(std::string_view bytes, std::string_view file,
                                     Findings& findings);
// The lines of each file in turn.
std::vector<Variable> read_settings_files(const Strings& files, Findings& findings);

}  // namespace cleat
