#include "guard/child/record_reader.h"

#include <algorithm>
#include <utility>

#include "base/archive.h"
#include "build_config.h"
#include "loader/linker/linker.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat {
namespace {

constexpr size_t output_kept = 4096;
constexpr size_t most_outputs = 4096;
constexpr size_t most_record_bytes = size_t{32} << 20;  // in one phase

void append_keeping_end(std::string& kept, std::string_view more) {
  kept += more;
  if (kept.size() > output_kept) kept.erase(0, kept.size() - output_kept);
}

Finding finding_for(os::ChildEnd ending, std::string_view call, std::string_view words,
                    std::string_view library) {
  using Kind = os::ChildEnd::Kind;
  switch (ending.kind) {
    case Kind::crash:
    case Kind::killed:
      return cause::crashed{
          .call = call, .words = words, .signal = os::crash_name(ending.code), .library = library};
    case Kind::exit:
      return cause::exited{.call = call, .words = words, .status = decimal(ending.code)};
    case Kind::timeout:
      return cause::hung{.call = call, .words = words, .milliseconds = decimal(ending.code)};
    case Kind::lost:
      return {};
    default:
      return cause::vanished{.call = call, .words = words};
  }
}

os::ChildEnd ending_from(os::ChildEnd::Kind kind, std::string_view code) {
  return {kind, static_cast<int32_t>(parse_number(code).value_or(0))};
}

Death::Kind kind_of(os::ChildEnd::Kind kind) {
  using enum os::ChildEnd::Kind;
  if (kind == timeout) return Death::Kind::hang;
  if (kind == killed) return Death::Kind::killed;
  return kind == lost ? Death::Kind::lost : Death::Kind::crash;
}

}  // namespace

RecordReader::RecordReader(const Request& request)
    : request_(request),
      steps_(request.sequence.steps),
      report_{std::vector<DriverRun>(request.sequence.drivers.size())} {}

void RecordReader::add_records(std::string_view bytes) {
  bytes_seen_ += bytes.size();
  if (bytes_seen_ > most_record_bytes) garbled_ = true;
  if (over()) return;
  unread_ += bytes;
  std::string_view rest = unread_;
  while (!over()) {
    Reader reader(rest);
    std::string record;
    reader(record);
    if (!reader.ok()) break;  // the rest is still on its way
    rest = reader.rest();
    garbled_ = record.empty() ||
               !apply(static_cast<Record>(record[0]), std::string_view(record).substr(1));
  }
  unread_.erase(0, unread_.size() - rest.size());
}

void RecordReader::add_output(std::string_view bytes) {
  while (true) {
    const size_t mark =
        outputs_.size() < most_outputs ? bytes.find(output_mark) : std::string_view::npos;
    outputs_.back().add(bytes.substr(0, mark));
    if (mark == std::string_view::npos) return;
    outputs_.emplace_back();
    bytes.remove_prefix(mark + 1);
  }
}

std::string RecordReader::last_words() const { return last_line_of(outputs_.back().text()); }

void RecordReader::count_time() {
  const int64_t now = os::monotonic_microseconds();
  DriverRun& run = report_.drivers[current_driver()];
  if (!run.finished) run.milliseconds += (now - phase_began_) / 1000;
}

bool RecordReader::begin_phase(size_t driver) {
  if (driver >= report_.drivers.size()) return false;
  if (phases() > 0) count_time();
  phase_owners_.push_back(driver);
  call_.clear();
  bytes_seen_ = 0;
  phase_began_ = os::monotonic_microseconds();
  return true;
}

bool RecordReader::begin_host_library() {
  if (phases() > 0 || host_libraries_begun_ == request_.host_libraries.size()) return false;
  ++host_libraries_begun_;
  return true;
}

bool RecordReader::begin_step() {
  if (phases() >= steps_.size()) return false;
  const Step& step = steps_[phases()];
  if (step.stage == Stage::open) ++drivers_opened_;
  // This may be its second listing.
  if (step.stage == Stage::count) report_.drivers[step.driver].finished = false;
  return begin_phase(step.driver);
}

bool RecordReader::begin_kernel(std::string_view contents) {
  DevicePlace place;
  size_t driver = 0;
  if (phases() < steps_.size()) return false;
  if (!decode(contents, driver, place.platform, place.device, place.number)) return false;
  if (device_ && place.number <= device_->number) return false;
  if (driver >= report_.drivers.size()) return false;
  const auto& platforms = report_.drivers[driver].result.platforms;
  if (place.platform >= platforms.size() ||
      place.device >= platforms[place.platform].devices.size()) {
    return false;
  }
  device_ = place;
  return begin_phase(driver);
}

void RecordReader::add_library(std::string_view path) {
  Strings& libraries =
      phases() == 0 ? report_.base_libraries : report_.drivers[current_driver()].libraries;
  libraries.emplace_back(path);
}

bool RecordReader::apply(Record kind, std::string_view contents) {
  if (!greeted_) {
    // Another version of Cleat has replaced the file, if the greeting differs.
    greeted_ = kind == Record::hello && contents == build::version;
    return greeted_;
  }
  if (frozen_ && kind != Record::module && kind != Record::reentry) return true;
  switch (kind) {
    case Record::host:
      return begin_host_library();
    case Record::step:
      return begin_step();
    case Record::device:
      return begin_kernel(contents);
    case Record::module:
      add_library(contents);
      return true;
    case Record::site:
      crash_site_ = contents;
      return true;
    case Record::exit:
      own_ending_ = ending_from(os::ChildEnd::Kind::exit, contents);
      return true;
    case Record::crash:
      own_ending_ = ending_from(os::ChildEnd::Kind::crash, contents);
      return true;
    case Record::killed:
      own_ending_ = ending_from(os::ChildEnd::Kind::killed, contents);
      return true;
    default:
      return phases() > 0 && apply_to_driver(kind, contents, report_.drivers[current_driver()]);
  }
}

bool RecordReader::apply_to_driver(Record kind, std::string_view contents, DriverRun& run) {
  switch (kind) {
    case Record::call:
      call_ = contents;
      if (device_) ++run.kernel_calls;
      return true;
    case Record::result: {
      DriverResult result;
      if (stage() < Stage::describe ||
          !decode(contents, result.failure, result.notes, result.platforms)) {
        return false;
      }
      count_time();
      run.result = std::move(result);
      run.finished = true;
      return true;
    }
    case Record::reentry:
      run.called_loader = true;
      return true;
    case Record::global:
      run.makes_global = true;
      return true;
    case Record::checked: {
      if (!device_) return false;
      DeviceInfo& info = run.result.platforms[device_->platform].devices[device_->device];
      info.checked = decode(contents, info.fault, info.is_excused);
      return info.checked;
    }
    case Record::done:
      done_ = phases() >= steps_.size() && report_.drivers.back().finished;
      return done_;
    default:
      return false;
  }
}

void RecordReader::give_output_to_drivers() {
  for (size_t phase = 0; phase < phases() && phase + 1 < outputs_.size(); ++phase) {
    DriverRun& run = report_.drivers[phase_owners_[phase]];
    const TracedOutput& output = outputs_[phase + 1];
    append_keeping_end(run.result.output, output.text());
    append(run.missed_symbols, output.missed_symbols());
    for (const auto& note : output.unopened()) run.missed_libraries.push_back(note.facts[0]);
    const bool is_kernel = phase >= steps_.size();
    if (!run.finished || (!is_kernel && !answered_without_device(run.result))) continue;
    for (const auto& note : output.unopened()) run.result.notes.push_back(note);
  }
}

os::ChildEnd RecordReader::true_ending(os::ChildEnd seen) const {
  using Kind = os::ChildEnd::Kind;
  if (!own_ending_) {
    if (garbled_) seen.kind = Kind::lost;
    return seen;
  }
  // It has said that it called exit(), but only the system knows the status.
  if (own_ending_->code == os::ChildEnd::unknown_status) {
    if (seen.kind == Kind::killed) seen.kind = Kind::exit;
    return seen;
  }
  return seen.kind == Kind::timeout ? seen : *own_ending_;
}

// A crash in the driver's own file says nothing new, nor one in a library that every process has.
std::string RecordReader::library_to_blame() const {
  const bool is_programs =
      std::ranges::count(request_.host_libraries, crash_site_, &HostLibrary::path) != 0;
  const bool is_everyones = contains(report_.base_libraries, crash_site_) && !is_programs;
  const std::string& driver = request_.sequence.drivers[current_driver()].library;
  const bool is_drivers = is_same_library_name(file_name(crash_site_), file_name(driver));
  return is_everyones || is_drivers ? std::string() : crash_site_;
}

void RecordReader::add_death(os::ChildEnd ending) {
  DriverRun& last = report_.drivers[current_driver()];
  count_time();
  if (call_ == extensions_question) last.result.notes.push_back(cause::died_on_extensions{});
  const std::string words = last_line_of(device_ ? outputs_.back().text() : last.result.output);
  report_.death = {
      current_driver(), kind_of(ending.kind), finding_for(ending, call_, words, library_to_blame()),
      stage(),          drivers_opened_,      device_};
}

ChildReport RecordReader::conclude(os::ChildEnd ending) {
  give_output_to_drivers();
  if (!done_ && is_identifying()) {
    // Few programs ask those questions, so this is no death.
    report_.drivers[current_driver()].result.notes.push_back(cause::dies_when_identified{});
  } else if (!done_) {
    add_death(true_ending(ending));
  }
  report_.reached_drivers = true;
  return std::move(report_);
}

}  // namespace cleat
