// Making text from drivers and files safe to show.
#pragma once

#include <string>
#include <string_view>

namespace cleat {

// One line of valid UTF-8 that a terminal shows and does not obey.
std::string printable(std::string_view text);
// A JSON string, quotes included. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);
// As one word of a POSIX shell command.
std::string shell_word(std::string_view text);
// The same for a prompt of Windows's cmd.
std::string cmd_word(std::string_view text);

}  // namespace cleat
