// The list of drivers that a start-up or a check works on, and what is said of it as a whole.
//
// It is where the parts meet. The loader makes one record for each driver, the guard writes its
// advice into the records, the loader adds what each driver did, and the report reads them all.
#pragma once

#include <memory>

#include "loader/discovery/devices/choice.h"
#include "loader/loading/record.h"

namespace cleat {

namespace guard {
struct State;
}  // namespace guard

struct Survey {
  // One record for each candidate, with no decision yet.
  explicit Survey(Inputs&& found);

  const Inputs inputs;
  DriverRecords drivers;
  std::optional<DriverRecord> board;  // see board.h

  bool is_advised_to_bind_at_once = false;
  std::shared_ptr<guard::State> guard_state;  // which the loader does not look into
};

// The drivers' indices, in the order of loading.
std::vector<size_t> in_load_order(const DriverRecords& drivers);

// Whether the symbols of several drivers are all bound before any is listed. That takes a few
// milliseconds, so without advice the drivers of one folder are bound lazily, as by other loaders.
bool binds_at_once(const Survey& survey);

// What it has said in this process, or else its forecast.
std::vector<PlatformInfo>& known_platforms(DriverRecord& driver);
// Of a loaded driver. If it has not been asked, this goes by its forecast, and without one a
// platform is taken to have a device.
bool seems_to_have_device(const DriverRecord& driver);
// Whether it has answered otherwise than its forecast says.
bool contradicts_forecast(const DriverRecord& driver);

// Whether the platforms' own lists of devices may need changing.
bool filters_devices(const Survey& survey);
// Chooses among the devices of the drivers that are loaded, or would be if they were needed.
PlatformOrder choose_among(Survey& survey, bool* every_term_matches = nullptr);

}  // namespace cleat
