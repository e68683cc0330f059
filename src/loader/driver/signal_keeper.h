// CLEAT_KEEP_SIGNALS, around the calls in which drivers set themselves up.
#pragma once

namespace cleat {

// At its end, the program has again the signal handlers that it had at its beginning. For a signal
// that had the default action, a driver's handler stays.
class SignalKeeper {
 public:
  explicit SignalKeeper(bool is_wanted) noexcept;
  ~SignalKeeper();
  SignalKeeper(const SignalKeeper&) = delete;
  SignalKeeper& operator=(const SignalKeeper&) = delete;

 private:
  bool is_counted_ = false;
};

}  // namespace cleat
