#ifndef SMELT_FRONTENDS_JSON_ERROR_LIST_H_
#define SMELT_FRONTENDS_JSON_ERROR_LIST_H_

#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace smelt {

// The mistakes found in one file, so that its author can mend them all in one go.
class ErrorList {
 public:
  // Keeps the status if it is an error, and returns whether it was OK. `line` orders the list.
  bool Check(int line, absl::Status status);

  bool empty() const { return errors_.empty(); }
  // Whether to stop looking: there are enough, or one is no mistake but a lack of room.
  bool is_closed() const { return is_closed_; }

  // One error to a line of the message.
  absl::Status Joined() &&;

 private:
  std::vector<std::pair<int, absl::Status>> errors_;
  bool is_closed_ = false;
};

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_ERROR_LIST_H_
