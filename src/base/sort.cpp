#include "base/sort.h"

#include <algorithm>
#include <numeric>

namespace cleat {

std::vector<size_t> sorted_indices(size_t count, const std::function<bool(size_t, size_t)>& less) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), size_t{0});
  std::sort(order.begin(), order.end(), [&](size_t one, size_t other) {
    return one < other ? !less(other, one) : less(one, other);
  });
  return order;
}

}  // namespace cleat
