// What the fakes share: each reads `<its own file>-conf` and appends to `<its own file>-log`.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "clients/system.h"
#include "loader/api/api.h"

namespace fake {

// Lines of key=value. A line break in a value is written as \n.
class Config {
 public:
  Config() : path_(test_system::file_holding(&anchor)) {
    if (FILE* file = test_system::open_file(path_ + "-conf", "rb")) {
      for (int byte = 0; (byte = std::fgetc(file)) != EOF;) text_ += static_cast<char>(byte);
      std::fclose(file);
    }
  }

  const std::string& path() const { return path_; }
  bool has(const std::string& key) const {
    return text_.find('\n' + key + '=') != std::string::npos;
  }

  std::string text(const std::string& key, const std::string& otherwise = {}) const {
    if (!has(key)) return otherwise;
    const size_t start = text_.rfind('\n' + key + '=') + key.size() + 2;
    std::string value = text_.substr(start, text_.find('\n', start) - start);
    for (size_t at = 0; (at = value.find("\\n")) != std::string::npos;) value.replace(at, 2, "\n");
    return value;
  }

  int number(const std::string& key, int otherwise = 0) const {
    return has(key) ? std::atoi(text(key).c_str()) : otherwise;
  }

  // Whether a space-separated list has the word.
  bool lists(const std::string& key, const std::string& word) const {
    return (' ' + text(key) + ' ').find(' ' + word + ' ') != std::string::npos;
  }

  void journal(const std::string& event) const {
    if (has("no_journal")) return;
    // Several fakes may share a journal, and then sign their lines.
    const std::string author = has("journal") ? text("name") + " " : "";
    if (FILE* file = test_system::open_file(text("journal", path_ + "-log"), "ab")) {
      std::fprintf(file, "%s %s%s\n", process(), author.c_str(), event.c_str());
      std::fclose(file);
    }
  }

  static const char* process() {
    return std::getenv("CLEAT_REHEARSAL_CHILD") != nullptr ? "child" : "app";
  }

 private:
  static constexpr char anchor = 0;
  std::string path_;
  std::string text_ = "\n";
};

// Never destroyed, since calls come during exit too.
inline const Config& config() {
  static const auto* const config = new Config;
  return *config;
}

inline cl_int answer(const void* data, size_t data_size, size_t size, void* value,
                     size_t* size_ret) {
  if (size_ret != nullptr) *size_ret = data_size;
  if (value == nullptr) return CL_SUCCESS;
  if (size < data_size) return CL_INVALID_VALUE;
  std::memcpy(value, data, data_size);
  return CL_SUCCESS;
}

inline cl_int answer(const std::string& text, size_t size, void* value, size_t* size_ret) {
  return answer(text.c_str(), text.size() + 1, size, value, size_ret);
}

// Calls back into the loader, as PoCL does through hwloc.
inline void call_the_loader() {
  const auto list = test_system::loader_function<cleat::Function<0>>("clGetPlatformIDs");
  cl_uint count = 0;
  const cl_int code = list(0, nullptr, &count);
  config().journal("reentered " + std::to_string(code) + " " + std::to_string(count));
}

}  // namespace fake
