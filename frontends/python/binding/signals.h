#ifndef SMELT_FRONTENDS_PYTHON_BINDING_SIGNALS_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_SIGNALS_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <thread>

#include "frontends/python/binding/errors.h"

namespace smelt::python {

// Lets Python's signal handlers run during one long call, and stops the call if one raises, as that
// of Ctrl-C does.
class Signals {
 public:
  // For the `is_cancelled` and `cancel_state` of the C API's options.
  template <typename Options>
  void Watch(Options& options) {
    options.is_cancelled = [](void* own) { return static_cast<Signals*>(own)->Poll() ? 1 : 0; };
    options.cancel_state = this;
  }

  // As CheckWithoutGil. A handler's exception comes before the call's own.
  template <typename Call>
  void Run(Call call) {
    smelt_status* status = nullptr;
    {
      const nb::gil_scoped_release release;
      status = call();
    }
    if (!raised_) return Check(status);
    smelt_status_free(status);
    throw nb::python_error(std::move(*raised_));
  }

 private:
  bool Poll();

  std::thread::id caller_ = std::this_thread::get_id();
  int64_t next_poll_ns_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::optional<nb::python_error> raised_;
};

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_SIGNALS_H_
