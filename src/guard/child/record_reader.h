// What a child did, pieced together from its records.
//
// A child that crashes cannot say why, so it says what it is about to do, and the last record shows
// where it died. After `hello, step, step, call clIcdGetPlatformIDsKHR, crash 11`, the driver of
// the second step had a segmentation fault in that call.
//
// A driver shares the child's memory and descriptors, and may have corrupted the records. So each
// is checked against the request, and the first that makes no sense ends the reading.
#pragma once

#include "guard/child/linker_trace.h"
#include "guard/child/protocol.h"
#include "guard/child/report.h"
#include "guard/os/child.h"

namespace cleat {

class RecordReader {
 public:
  explicit RecordReader(const Request& request);

  void add_records(std::string_view bytes);
  void add_output(std::string_view bytes);
  // After a time-out, so that the child cannot move on from the phase that hung. From now on, only
  // what it says of libraries and of calls to Cleat counts.
  void freeze() { frozen_ = true; }

  // True after the final record, or one that makes no sense.
  bool over() const { return done_ || garbled_; }
  // Whether the child has said that it is dying.
  bool is_dying() const { return own_ending_.has_value(); }
  bool is_identifying() const { return stage() == Stage::identify; }
  // The number of phases begun. Each step is one, as is each device's kernel.
  size_t phases() const { return phase_owners_.size(); }
  size_t host_libraries_begun() const { return host_libraries_begun_; }
  size_t current_driver() const { return phase_owners_.back(); }
  std::string last_words() const;

  // `ending` is used if the child did not finish and did not say why. Needs phases() > 0.
  ChildReport conclude(os::ChildEnd ending);

 private:
  // Each of these that returns a bool returns false for a record that makes no sense.
  bool apply(Record kind, std::string_view contents);
  bool apply_to_driver(Record kind, std::string_view contents, DriverRun& run);
  bool begin_host_library();
  bool begin_step();
  bool begin_kernel(std::string_view contents);
  bool begin_phase(size_t driver);
  void add_library(std::string_view path);

  void give_output_to_drivers();
  // Of what the system has seen and what the child has said, the one to believe.
  os::ChildEnd true_ending(os::ChildEnd seen) const;
  std::string library_to_blame() const;
  void add_death(os::ChildEnd ending);

  // None before the first step, and in a kernel.
  Stage stage() const {
    return phases() > 0 && !device_ ? steps_[phases() - 1].stage : Stage::none;
  }
  void count_time();

  const Request& request_;
  const std::vector<Step>& steps_;
  ChildReport report_;
  std::string unread_;
  size_t host_libraries_begun_ = 0;
  size_t drivers_opened_ = 0;
  size_t bytes_seen_ = 0;
  int64_t phase_began_ = 0;
  bool greeted_ = false;
  bool done_ = false;
  bool garbled_ = false;
  bool frozen_ = false;
  std::vector<size_t> phase_owners_;
  std::vector<TracedOutput> outputs_{1};  // before the first phase, then one for each
  std::string call_;
  std::string crash_site_;
  std::optional<DevicePlace> device_;
  std::optional<os::ChildEnd> own_ending_;
};

}  // namespace cleat
