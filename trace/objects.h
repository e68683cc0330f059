// The objects that the program has made and still holds.
#pragma once

#include "base/text.h"

namespace cleat::trace {

struct Object {
  size_t maker = 0;  // the slot of the call
  bool is_memory = false;
  uint64_t references = 1;
  std::vector<bool> set_arguments{};  // of a kernel
};

// Starts from nothing. Must come before the rest, and is safe in the child of a fork.
void start_objects();

// These four record nothing if memory has run out. An unknown handle is ignored: an extension's
// function may have made it.
void add_object(uint64_t handle, size_t maker, bool is_memory, uint64_t original = 0) noexcept;
void retain_object(uint64_t handle) noexcept;
// Before the driver's own release, after which another thread may be given the same address.
void release_object(uint64_t handle) noexcept;
void note_argument(uint64_t kernel, uint64_t index) noexcept;

std::optional<Object> find_object(uint64_t handle);
// True once for each.
bool is_new_device(uint64_t handle);

// A line for each function that made some. They are then forgotten.
Strings take_unreleased();

}  // namespace cleat::trace
