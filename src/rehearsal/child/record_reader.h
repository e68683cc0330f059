// What one child did, pieced together from its records. A driver may have corrupted them.
#pragma once

#include <map>

#include "driver/result.h"
#include "os/child.h"
#include "rehearsal/child/protocol.h"

namespace cleat {

struct Outcome {
  bool finished = false;  // the driver got through loading, with or without a failure
  DriverResult result;
  Strings libraries;          // that first appeared during its phases
  bool makes_global = false;  // one of its libraries, before it was asked for devices
  size_t kernel_calls = 0;
  int64_t milliseconds = 0;  // of its loading
};

struct DevicePlace {
  size_t platform = 0;
  size_t device = 0;
  size_t number = 0;  // as in Request::first_device
};

struct Death {
  bool is_hang() const { return finding.cause == Cause::hung; }

  size_t driver = 0;
  std::optional<DevicePlace> device;  // if it was running the test kernel
  Finding finding;  // none if Cleat lost track of the child, which is no fault of the driver's
  std::string call{};
};

struct Trial {
  std::vector<Outcome> outcomes;  // one for each driver asked for
  std::optional<Death> death;
  Strings base_libraries;  // that the child had before any driver
};

class RecordReader {
 public:
  explicit RecordReader(size_t driver_count);

  void add_records(std::string_view bytes);
  void add_output(std::string_view bytes);
  // From now on, only records of libraries count.
  void freeze() { frozen_ = true; }

  // True after the final record, or one that makes no sense.
  bool over() const { return done_ || garbled_; }
  // Whether the child has said that it is dying.
  bool is_dying() const { return own_ending_.has_value(); }
  bool is_identifying() const { return identifying_; }
  // The number of phases begun. Each driver has up to three, and each device's kernel is one.
  size_t phases() const { return phase_owners_.size(); }
  size_t current_driver() const { return phase_owners_.back(); }
  std::string last_words() const;

  // `ending` is used if the child did not finish and did not say why. Needs phases() > 0.
  Trial conclude(os::Ending ending);

 private:
  bool apply(Record kind, std::string_view contents);
  void count_time();
  bool begin_phase(size_t driver);
  bool apply_to_driver(Record kind, std::string_view contents, Outcome& outcome);

  Trial trial_;
  std::string unread_;
  size_t drivers_loaded_ = 0;
  size_t drivers_listed_ = 0;
  size_t bytes_seen_ = 0;
  int64_t phase_began_ = 0;
  bool greeted_ = false;
  bool done_ = false;
  bool garbled_ = false;
  bool frozen_ = false;
  bool identifying_ = false;
  size_t drivers_identified_ = 0;
  std::vector<size_t> phase_owners_;
  struct Output {
    std::string text;
    Strings unopened;
  };
  std::vector<Output> outputs_{1};  // before the first phase, then one for each
  std::string call_;
  std::optional<DevicePlace> device_;
  std::optional<os::Ending> own_ending_;
};

}  // namespace cleat
