// The platforms and devices on offer, in the order in which they are listed.
#pragma once

#include <map>

#include "loader/loading/survey.h"

namespace cleat {

struct ChosenDevice {
  cl_device_id id = nullptr;
  cl_device_type type = 0;
  size_t place = 0;
};

using ChosenDevices = std::vector<ChosenDevice>;

class PlatformList {
 public:
  explicit PlatformList(const Survey& survey) : survey_(survey) {}

  void put_in_order(const PlatformOrder& order);

  // Safe at any time. Until they are in order, these give the platforms loaded so far.
  const Platform* at(size_t index) const;
  const Platform* default_platform() const;

  struct Entry {
    const Platform* platform;
    std::optional<ChosenDevices> chosen{};  // nothing if the driver's own list stands
  };

  const Platform* with_id(cl_platform_id platform) const;
  // Null until they are in order.
  const Entry* find(cl_platform_id platform) const;

 private:
  const Survey& survey_;
  std::vector<const Platform*> ordered_;
  std::map<cl_platform_id, Entry> entries_;
  std::atomic<bool> is_ordered_ = false;
};

}  // namespace cleat
