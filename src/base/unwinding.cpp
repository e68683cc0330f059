#include "base/unwinding.h"

#include <exception>

namespace cleat {

bool runs_out_of_memory(Callback work) {
  try {
    work();
    return false;
  } catch (const std::exception&) {
    return true;
  }
}

void run_then(Callback work, Callback release) {
  const struct AtEnd {
    ~AtEnd() { release(); }
    Callback release;
  } at_end{release};
  work();
}

}  // namespace cleat
