#ifndef SMELT_RUNTIME_API_PORTS_H_
#define SMELT_RUNTIME_API_PORTS_H_

#include <deque>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "ir/types/signature.h"
#include "smelt/smelt.h"

namespace smelt::api {

// Makes the C API's ports, and keeps what they point to.
class PortStore {
 public:
  // Without its alias.
  smelt_port Describe(const Port& port);

 private:
  std::deque<std::vector<smelt_dim>> dims_;
  std::deque<std::string> texts_;
};

// Fills as much of a caller's port as it has.
absl::Status WritePort(const smelt_port& known, smelt_port* port);

}  // namespace smelt::api

#endif  // SMELT_RUNTIME_API_PORTS_H_
