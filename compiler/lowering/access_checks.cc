#include "compiler/lowering/access_checks.h"

#include <vector>

#include "absl/strings/str_cat.h"

namespace smelt {
namespace {

using loops::Value;

// Whether a lane that is set lies below `first` or above `last`. Both count from the first lane.
Value AnyLaneStrays(loops::Type type, Value first, Value last, Value mask) {
  const int64_t element = ByteSize(type.dtype);
  std::vector<int64_t> offsets(type.lanes);
  for (int lane = 0; lane < type.lanes; ++lane) offsets[lane] = lane * element;
  const Value lanes = mask.builder().Lanes(DType::kI32, offsets);
  const auto narrowed = [&](Value bound) {
    return Convert(Min(Max(bound, -1), type.lanes * element), DType::kI32);
  };
  return AnyLane(mask & ((lanes < narrowed(first)) | (lanes > narrowed(last))));
}

}  // namespace

// No user's symbol can have these names.
Dim BufferBeginSymbol(int buffer) { return Dim::Symbol(absl::StrCat("@begin", buffer)); }
Dim BufferEndSymbol(int buffer) { return Dim::Symbol(absl::StrCat("@end", buffer)); }

int32_t StrayStatus(int buffer, AccessKind kind) {
  return -1 - (2 * (buffer - loops::kScratch)) - static_cast<int>(kind);
}

void EmitAccessCheck(Frame& frame, AccessKind kind, loops::Type type, const Region& region,
                     Value offset, std::optional<Value> mask) {
  Value begin = frame.Size(0);
  Value end = frame.Size(region.bytes.value_or(0));
  if (region.buffer != loops::kScratch) {
    const Value buffer_end = frame.Size(BufferEndSymbol(region.buffer)) - frame.Size(region.start);
    end = region.bytes ? Min(end, buffer_end) : buffer_end;
    if (!region.bytes) begin = frame.Size(BufferBeginSymbol(region.buffer));
  }
  const int element = ByteSize(type.dtype);
  const bool is_run = offset.lanes() < type.lanes;
  Value strays = (offset < begin) | (offset > end - (is_run ? type.lanes * element : element));
  if (mask) {
    strays = is_run ? AnyLaneStrays(type, begin - offset, end - element - offset, *mask)
                    : strays & *mask;
  }
  frame.builder().FailIf(AnyLane(strays), StrayStatus(region.buffer, kind));
}

}  // namespace smelt
