// The report in full: a table of every driver.
#include <algorithm>

#include "base/escape.h"
#include "build_config.h"
#include "explain/report/report.h"

namespace cleat {
namespace {

constexpr size_t status_width = 12;

class TextReport {
 public:
  TextReport(const Report& report, TextStyle style) : report_(report), style_(style) {
    for (const auto& driver : report.drivers) {
      name_width_ = std::max(name_width_, std::min<size_t>(driver.candidate.label.size(), 28));
    }
  }

  std::string write() {
    const Headline headline = headline_of(report_);
    text_ += colored(printable(headline.text), headline.color, style_) + '\n';
    for (const auto& note : report_.other_programs) write_note(note);
    write_drivers();
    write_layers();
    write_notes();
    write_endings();
    text_ += '\n';
    line(0, concat({"Loader: Cleat ", build::version, ", ", report_.own_file}));
    if (style_.verbose) write_details();
    return std::move(text_);
  }

 private:
  // Never wrapped: a remedy must survive being copied, and a reason being searched for.
  void finish_line(std::string_view raw) { text_ += printable(raw) + '\n'; }

  void line(size_t indent, std::string_view raw) {
    text_.append(indent, ' ');
    finish_line(raw);
  }

  size_t body_indent() const { return 2 + name_width_ + 2 + status_width; }

  // The first goes beside the status.
  void body(std::string_view raw) {
    if (raw.empty()) return;
    if (text_.back() == '\n') text_.append(body_indent(), ' ');
    finish_line(raw);
  }

  void write_drivers() {
    if (!report_.drivers.empty()) text_ += '\n';
    for (const Color color : {Color::working, Color::broken, Color::idle}) {
      for (const auto& driver : report_.drivers) {
        if (color_of(driver.status()) == color) write_driver(driver);
      }
    }
  }

  void write_driver(const DriverReport& driver) {
    const Status status = driver.status();
    const std::string name = printable(driver.candidate.label);
    const auto label = name_of_status(status);

    text_ += concat(
        {"  ", name, std::string(name_width_ + 2 - std::min(name.size(), name_width_), ' '),
         colored(label, color_of(status), style_), std::string(status_width - label.size(), ' ')});
    const Message message = driver.explanation();
    body(message.reason);
    body(message.remedy);
    for (const auto& platform : driver.result.platforms) {
      if (style_.verbose || !driver.result.failure) write_platform(driver, platform);
    }
    for (const auto& repair : driver.repairs) body(message_for(repair).reason);
    for (const auto& note : driver.result.notes) {
      const Message extra = message_for(note, driver.candidate.label);
      if (contains(message.reason, extra.reason) || (driver.result.failure && !style_.verbose)) {
        continue;
      }
      body(extra.reason);
      body(extra.remedy);
    }
    if (style_.verbose) write_driver_details(driver);
    if (text_.back() != '\n') text_ += '\n';
  }

  void write_platform(const DriverReport& driver, const PlatformInfo& platform) {
    body(style_.verbose ? concat({platform.name, ", by ", platform.vendor, ": ", platform.version})
                        : platform.name);
    for (const auto& device : platform.devices) {
      const bool works = device.checked && !device.fault;
      body(concat({device_type_name(device.type), ": ", device.name, works ? " (works)" : ""}));
      if (device.choice.removal) body("not offered: " + message_for(device.choice.removal).reason);
      for (const auto& program : withheld_from({&driver, &platform, &device})) {
        body("withheld from " + program);
      }
      if (style_.verbose) {
        body(concat({"version: ", device.version, "; driver ", device.driver_version}));
      }
      if (device.fault && !driver.result.failure) {
        body(concat({"does not work: ", message_for(device.fault).reason}));
      }
      for (const auto& logged : split_list(build_log_of(device.fault), '\n')) {
        body("build log: " + logged);
      }
    }
    if (!style_.verbose) return;
    if (!platform.calls.missing.empty()) body("missing calls: " + platform.calls.missing);
    if (!platform.calls.fallbacks.empty()) body("served by fallbacks: " + platform.calls.fallbacks);
  }

  void write_driver_details(const DriverReport& driver) {
    if (!driver.candidate.source.empty()) body("registered by: " + driver.candidate.source);
    if (!driver.candidate.library.empty()) body("library: " + driver.candidate.library);
    if (driver.load_microseconds) {
      body(concat({"load time: ", milliseconds_text(*driver.load_microseconds), " ms"}));
    }
    for (const auto& printed : split_list(driver.result.output, '\n')) {
      body("it printed: " + printed);
    }
  }

  void write_notes() {
    if (!report_.notes.empty()) text_ += '\n';
    for (const auto& note : report_.notes) write_note(note);
  }

  void write_endings() {
    if (report_.endings.empty()) return;
    constexpr size_t most_brief_endings = 3;
    text_ += concat({"\n", endings_heading, "\n"});
    for (size_t at = 0; at < report_.endings.size() && (style_.verbose || at < most_brief_endings);
         ++at) {
      line(2, message_for(finding_for(report_.endings[at])).reason);
    }
  }

  void write_note(const Finding& note) {
    const Message message = message_for(note);
    text_ += "Note: ";
    finish_line(message.reason);
    if (!message.remedy.empty()) line(6, message.remedy);
  }

  void write_details() {
    const os::SystemInfo& system = report_.system;
    line(0, concat({"System: ", system.name, ", ", system.kernel,
                    system.c_library.empty() ? "" : ", ", system.c_library}));
    line(0, "Program: " + report_.program);
    for (const auto& gpu : report_.gpus) {
      line(0, concat({"GPU: ", gpu.address, gpu.address.empty() || gpu.vendor.empty() ? "" : ", ",
                      gpu.vendor.empty() ? "" : concat({"ID ", gpu.vendor, ":", gpu.model}),
                      gpu.module.empty() ? "" : ", kernel module ", gpu.module}));
    }
    line(0, concat({"Drivers tried in a child: ", report_.rehearsal,
                    report_.cache_file.empty() ? "" : ", ", report_.cache_file}));
    line(0, "Searched:");
    for (const auto& place : report_.searched) {
      line(2, concat({place.path, place.exists ? "" : " (does not exist)"}));
    }
    if (!report_.rule_files.empty()) line(0, "Rules:");
    for (const auto& file : report_.rule_files) line(2, file);
    write_variables("Variables:", report_.variables);
    write_variables("The drivers' variables:", report_.driver_variables);
  }

  void write_variables(std::string_view heading, const std::vector<Variable>& variables) {
    line(0, concat({heading, variables.empty() ? " none" : ""}));
    for (const auto& variable : variables) {
      line(2, concat({variable.name, "=", variable.value, variable.place.empty() ? "" : ", from ",
                      variable.place, variable.ignored ? " (ignored)" : ""}));
    }
  }

  void write_layers() {
    if (!report_.layers.empty()) text_ += '\n';
    for (const auto& [candidate, outcome] : report_.layers) {
      text_ += "Layer: ";
      finish_line(
          outcome.failure
              ? concat({candidate.label, " is skipped: ", message_for(outcome.failure).reason})
              : concat({candidate.library, outcome.name.empty() ? "" : ", ", outcome.name}));
    }
  }

  const Report& report_;
  const TextStyle style_;
  size_t name_width_ = 0;
  std::string text_;
};

}  // namespace

Color color_of(Status status) {
  if (status == Status::ok || status == Status::repaired) return Color::working;
  return status == Status::no_devices || status == Status::skipped ? Color::idle : Color::broken;
}

std::string colored(std::string_view text, Color color, TextStyle style) {
  return style.color ? concat({"\x1B[", decimal(static_cast<int>(color)), "m", text, "\x1B[0m"})
                     : std::string(text);
}

std::string_view device_type_name(uint64_t type) {
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "GPU";
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return "CPU";
  if ((type & CL_DEVICE_TYPE_CUSTOM) != 0) return "custom";
  return (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? "accelerator" : "other";
}

std::string milliseconds_text(int64_t microseconds) {
  return concat({decimal(microseconds / 1000), ".", decimal(microseconds % 1000 / 100)});
}

std::string text_report(const Report& report, TextStyle style) {
  return TextReport(report, style).write();
}

}  // namespace cleat
