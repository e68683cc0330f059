// The encoding of everything that passes between processes: requests, records and cached plans.
//
// A value is a run of fields, each `<length>:<bytes>`. A struct takes part by listing its members
// once, for both directions:  void fields(auto& each) { each(name, version); }
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace cleat {

template <class Value>
concept Scalar = std::is_integral_v<Value> || std::is_enum_v<Value>;

class Writer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  std::string take() { return std::move(bytes_); }

 private:
  void put(const std::string& text);
  void put_number(uint64_t number);

  template <class Value>
  void put(const std::vector<Value>& values) {
    put_number(values.size());
    for (const auto& value : values) put(value);
  }

  template <class... Kinds>
  void put(const std::variant<Kinds...>& value) {
    put_number(value.index());
    std::visit([this](const auto& held) { this->put(held); }, value);
  }

  template <class Value>
  void put(const Value& value) {
    if constexpr (Scalar<Value>) {
      put_number(static_cast<uint64_t>(value));
    } else {
      const_cast<Value&>(value).fields(*this);  // this direction only reads the members
    }
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  // False once a field was malformed or cut off. Later reads then yield empty values.
  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view field();
  uint64_t get_number();
  void get(std::string& text) { text = field(); }

  template <class Value>
  void get(std::vector<Value>& values) {
    values.clear();
    // Each element consumes input, so a false count cannot run up memory.
    for (uint64_t left = get_number(); left > 0 && ok_; --left) get(values.emplace_back());
  }

  template <class... Kinds>
  void get(std::variant<Kinds...>& value) {
    const std::array<std::variant<Kinds...>, sizeof...(Kinds)> blanks = {Kinds()...};
    const uint64_t index = get_number();
    ok_ = ok_ && index < blanks.size();
    if (!ok_) return;
    value = blanks[static_cast<size_t>(index)];
    std::visit([this](auto& held) { this->get(held); }, value);
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (Scalar<Value>) {
      value = static_cast<Value>(get_number());
    } else {
      value.fields(*this);
    }
  }

  std::string_view rest_;
  bool ok_ = true;
};

template <class... Values>
std::string encode(const Values&... values) {
  Writer writer;
  writer(values...);
  return writer.take();
}

// True if `bytes` held exactly these values.
template <class... Values>
bool decode(std::string_view bytes, Values&... values) {
  Reader reader(bytes);
  reader(values...);
  return reader.ok() && reader.rest().empty();
}

}  // namespace cleat
