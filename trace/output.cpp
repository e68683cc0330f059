#include "trace/output.h"

#include "base/escape.h"
#include "os/process.h"
#include "trace/system.h"

namespace cleat::trace {
namespace {

constinit const std::string* output_file = nullptr;  // never freed: calls come during exit too
constinit std::atomic<bool> file_has_failed{false};

}  // namespace

void print_to(const std::string& file) {
  if (!file.empty()) output_file = new std::string(file);
}

void print(const Strings& lines) {
  if (lines.empty()) return;
  const std::string mark =
      concat({"cleat-trace ", decimal(os::process_id()), "/", std::to_string(thread_id()), ": "});
  std::string text;
  for (const auto& line : lines) text += concat({mark, printable(line), "\n"});
  if (output_file != nullptr) {
    if (append_to_file(*output_file, text)) return;
    if (!file_has_failed.exchange(true)) {
      text = concat(
          {mark, printable(*output_file), " cannot be written, so the trace goes here\n", text});
    }
  }
  os::write_to_stderr(text);
}

}  // namespace cleat::trace
