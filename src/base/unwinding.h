// Running out of memory. For size, the shared library is built without the code that runs
// destructors as an exception passes. So whatever must be released uses run_then(), and whatever
// catches uses runs_out_of_memory() or os::survives(). What is only memory is then leaked.
#pragma once

namespace cleat {

// Refers to a function object, and allocates nothing.
class Callback {
 public:
  template <class Work>
  Callback(const Work& work)
      : work_(&work), call_([](const void* stored) { (*static_cast<const Work*>(stored))(); }) {}

  void operator()() const { call_(work_); }

 private:
  const void* work_;
  void (*call_)(const void*);
};

bool runs_out_of_memory(Callback work);

// `release` runs however `work` ends.
void run_then(Callback work, Callback release);

}  // namespace cleat
