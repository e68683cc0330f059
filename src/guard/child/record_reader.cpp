#include "guard/child/record_reader.h"

#include <utility>

#include "base/archive.h"
#include "build_config.h"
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

Finding finding_for(os::ChildEnd ending, std::string_view call, std::string_view words) {
  using Kind = os::ChildEnd::Kind;
  switch (ending.kind) {
    case Kind::crash:
    case Kind::killed:
      return cause::crashed{.call = call, .words = words, .signal = os::crash_name(ending.code)};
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

Death::Kind kind_of(os::ChildEnd::Kind kind) {
  using enum os::ChildEnd::Kind;
  if (kind == timeout) return Death::Kind::hang;
  if (kind == killed) return Death::Kind::killed;
  return kind == lost ? Death::Kind::lost : Death::Kind::crash;
}

}  // namespace

RecordReader::RecordReader(const Request& request)
    : steps_(request.sequence.steps),
      host_libraries_(request.host_libraries.size()),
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

bool RecordReader::apply(Record kind, std::string_view contents) {
  // Another version of Cleat has replaced the file, if the greeting differs.
  if (!greeted_) return greeted_ = kind == Record::hello && contents == build::version;
  if (frozen_ && kind != Record::module && kind != Record::reentry) return true;
  switch (kind) {
    case Record::host:
      if (phases() > 0 || host_libraries_begun_ == host_libraries_) return false;
      ++host_libraries_begun_;
      return true;
    case Record::step:
      if (phases() >= steps_.size()) return false;
      if (steps_[phases()].stage == Stage::open) ++drivers_opened_;
      if (steps_[phases()].stage == Stage::count) {
        report_.drivers[steps_[phases()].driver].finished = false;  // if this is its second listing
      }
      return begin_phase(steps_[phases()].driver);
    case Record::device: {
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
    case Record::module:
      (phases() == 0 ? report_.base_libraries : report_.drivers[current_driver()].libraries)
          .emplace_back(contents);
      return true;
    case Record::exit:
    case Record::crash:
    case Record::killed:
      own_ending_ = {kind == Record::exit ? os::ChildEnd::Kind::exit : os::ChildEnd::Kind::crash,
                     static_cast<int32_t>(parse_number(contents).value_or(0))};
      if (kind == Record::killed) own_ending_->kind = os::ChildEnd::Kind::killed;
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
      return run.finished = true;
    }
    case Record::reentry:
      return run.called_loader = true;
    case Record::global:
      return run.makes_global = true;
    case Record::checked: {
      if (!device_) return false;
      DeviceInfo& info = run.result.platforms[device_->platform].devices[device_->device];
      return info.checked = decode(contents, info.fault, info.is_excused);
    }
    case Record::done:
      return done_ = phases() >= steps_.size() && report_.drivers.back().finished;
    default:
      return false;
  }
}

ChildReport RecordReader::conclude(os::ChildEnd ending) {
  for (size_t phase = 0; phase < phases() && phase + 1 < outputs_.size(); ++phase) {
    DriverRun& run = report_.drivers[phase_owners_[phase]];
    const TracedOutput& output = outputs_[phase + 1];
    append_keeping_end(run.result.output, output.text());
    append(run.missed_symbols, output.missed_symbols());
    const bool is_kernel = phase >= steps_.size();
    if (!run.finished || (!is_kernel && !answered_without_device(run.result))) continue;
    for (const auto& note : output.unopened()) run.result.notes.push_back(note);
  }
  if (!done_ && is_identifying()) {
    report_.drivers[current_driver()].result.notes.push_back(cause::dies_when_identified{});
  } else if (!done_) {
    if (own_ending_ && own_ending_->code == os::ChildEnd::unknown_status) {
      if (ending.kind == os::ChildEnd::Kind::killed) ending.kind = os::ChildEnd::Kind::exit;
    } else if (ending.kind != os::ChildEnd::Kind::timeout) {
      ending = own_ending_.value_or(ending);
    }
    if (garbled_ && !own_ending_) ending.kind = os::ChildEnd::Kind::lost;
    DriverRun& last = report_.drivers[current_driver()];
    count_time();
    if (call_ == extensions_question) {
      last.result.notes.push_back(cause::died_on_extensions{});
    }
    report_.death = {
        current_driver(),
        kind_of(ending.kind),
        finding_for(ending, call_,
                    last_line_of(device_ ? outputs_.back().text() : last.result.output)),
        stage(),
        drivers_opened_,
        device_};
  }
  report_.reached_drivers = true;
  return std::move(report_);
}

}  // namespace cleat
