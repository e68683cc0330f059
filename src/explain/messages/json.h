// A writer of indented JSON. Inside an array, the key is empty.
#pragma once

#include <utility>

#include "base/escape.h"
#include "base/text.h"

namespace cleat {

class Json {
 public:
  std::string take() { return std::move(text_) + '\n'; }

  void literal(std::string_view key, std::string_view value) {
    if (!text_.empty()) text_ += concat({empty_ ? "\n" : ",\n", std::string(2 * depth_, ' ')});
    if (!key.empty()) text_ += concat({"\"", key, "\": "});
    text_ += value;
    empty_ = false;
  }
  void text(std::string_view key, std::string_view value) { literal(key, json_string(value)); }
  void flag(std::string_view key, bool value) { literal(key, value ? "true" : "false"); }

  template <class Write>
  void object(std::string_view key, Write write) {
    open(key, "{");
    write();
    close("}");
  }

  template <class Items, class Write>
  void objects(std::string_view key, const Items& items, Write write) {
    open(key, "[");
    for (const auto& item : items) object({}, [&] { write(item); });
    close("]");
  }

  void texts(std::string_view key, const Strings& items) {
    open(key, "[");
    for (const auto& item : items) text({}, item);
    close("]");
  }

 private:
  void open(std::string_view key, std::string_view bracket) {
    literal(key, bracket);
    ++depth_;
    empty_ = true;
  }

  void close(std::string_view bracket) {
    --depth_;
    if (!empty_) text_ += concat({"\n", std::string(2 * depth_, ' ')});
    empty_ = false;
    text_ += bracket;
  }

  std::string text_;
  size_t depth_ = 0;
  bool empty_ = true;
};

}  // namespace cleat
