#include "explain/messages/wrap.h"

#include <algorithm>

namespace cleat {
namespace {

// How good a place for a break the space after this character is.
int strength_after(char character) {
  if (character == '.' || character == ';') return 3;
  if (character == ':') return 2;
  return character == ',' ? 1 : 0;
}

// The space to break at, or the end of the text.
size_t place_to_break(std::string_view text, size_t room) {
  size_t best = text.size();
  if (text.size() <= room) return best;
  int best_strength = -1;
  bool is_in_brackets = false;
  for (size_t at = 1; at < text.size() && (at <= room || best_strength < 0); ++at) {
    const char before = text[at - 1];
    if (before == '(' || before == ')') is_in_brackets = before == '(';
    if ((text[at] == '\'' || text[at] == '"') && (before == ' ' || before == '=')) {
      const size_t close = text.find(text[at], at + 1);
      if (close != std::string_view::npos) at = close;
    } else if (text[at] == ' ') {
      // A clause of a few words is not worth a line.
      const int strength = at < room / 4 || is_in_brackets ? 0 : strength_after(before);
      if (strength >= best_strength) best = at;
      best_strength = std::max(best_strength, strength);
    }
  }
  return best;
}

}  // namespace

Strings wrap_text(std::string_view text, size_t first_room, size_t room) {
  Strings lines;
  while (!text.empty()) {
    const size_t end = place_to_break(text, lines.empty() ? first_room : room);
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

Strings wrap_remedy(std::string_view remedy, size_t room) {
  const size_t colon = remedy.rfind(": ");
  if (remedy.size() <= room || colon == std::string_view::npos || remedy.ends_with('.')) {
    return wrap_text(remedy, room, room);
  }
  Strings lines = wrap_text(remedy.substr(0, colon + 1), room, room);
  const std::string_view command = remedy.substr(colon + 1);
  if (lines.back().size() + command.size() <= room) {
    lines.back() += command;
  } else {
    lines.emplace_back(command.substr(1));
  }
  return lines;
}

}  // namespace cleat
