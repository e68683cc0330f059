#pragma once

#include <atomic>
#include <memory>

namespace cleat {

// Of several threads that make a value at once, all get the first. It is never freed.
template <class Value, class Made>
Value* share(std::atomic<Value*>& shared, std::unique_ptr<Made> made) {
  Value* first = nullptr;
  return shared.compare_exchange_strong(first, made.get()) ? made.release() : first;
}

}  // namespace cleat
