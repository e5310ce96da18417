// A summary as bytes. docs/streaming.md gives the layout.

#ifndef SMELT_RUNTIME_STREAM_SAVED_STATE_H_
#define SMELT_RUNTIME_STREAM_SAVED_STATE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "runtime/stream/state.h"

namespace smelt {

std::string SaveSummary(const Stream& stream, const StreamSummary& summary);

// The bytes need not be trusted.
absl::StatusOr<StreamSummary> RestoreSummary(const Stream& stream, absl::string_view bytes);

}  // namespace smelt

#endif  // SMELT_RUNTIME_STREAM_SAVED_STATE_H_
