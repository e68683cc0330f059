// A stable sort whose code is shared by every type, since each std::stable_sort adds some KiB.
#pragma once

#include <functional>
#include <vector>

namespace cleat {

std::vector<size_t> sorted_indices(size_t count, const std::function<bool(size_t, size_t)>& less);

template <class Item, class Less>
void sort_stably(std::vector<Item>& items, Less less) {
  const auto order = sorted_indices(
      items.size(), [&](size_t one, size_t other) { return less(items[one], items[other]); });
  std::vector<Item> sorted(items.size());
  for (size_t at = 0; at < order.size(); ++at) sorted[at] = std::move(items[order[at]]);
  items.swap(sorted);
}

}  // namespace cleat
