#include "compiler/lowering/uncached_writer.h"

#include <utility>

#include "compiler/lowering/point.h"

namespace smelt {
namespace {

using loops::Value;
using loops::Values;

// What malloc and NumPy align to. Finer shifts would take twice the shuffles.
constexpr int kLeastShift = 16;

}  // namespace

Value GoesPastCaches(Frame& frame, const tree::Uncached& when, Value address) {
  const Value alignment =
      Select(frame.Size(when.joins_steps) > 0, frame.Size(kLeastShift), kCacheLine);
  return Eq(address & (alignment - 1), 0) & (frame.Size(when.condition) > 0);
}

UncachedWriter::UncachedWriter(Frame& frame, Region region, DType dtype, tree::Uncached when)
    : frame_(frame),
      builder_(frame.builder()),
      region_(std::move(region)),
      dtype_(dtype),
      when_(std::move(when)) {
  if (when_.joins_steps.constant().value_or(1) <= 0) return;
  // At the address 0, which has no skew, nothing is held.
  variables_ =
      builder_.Declare({builder_.Index(0) - frame_.Address(region_),
                        Splat(builder_.Constant(dtype_, int64_t{0}), LanesIn(kCacheLine))});
}

void UncachedWriter::Store(Value offset, Value value) const {
  const auto past_caches = [&] {
    const auto as_it_is = [&] { frame_.UncachedStore(region_, offset, value); };
    if (variables_.empty()) return as_it_is();
    const Value skew = Skew(offset);
    builder_.Either(Eq(skew, 0), as_it_is, [&] { StoreShifted(offset, value, skew); });
  };
  builder_.Either(GoesPastCaches(frame_, when_, frame_.Address(region_) + offset), past_caches,
                  [&] { frame_.Store(region_, offset, value); });
}

void UncachedWriter::Flush() const {
  if (variables_.empty()) return;
  const Held held = ReadHeld();
  const Value skew = Skew(held.end);
  builder_.If(skew > 0, [&] {
    frame_.Store(region_, held.end - kCacheLine, held.last_line,
                 ~LanesBefore(builder_.Index(kCacheLine) - skew));
  });
}

void UncachedWriter::StoreShifted(Value offset, Value value, Value skew) const {
  const int line = LanesIn(kCacheLine);
  const Held held = ReadHeld();
  const Value continues = Eq(offset, held.end);
  Values lines = {held.last_line};
  for (int first = 0; first < value.lanes(); first += line)
    lines.push_back(Slice(value, first, line));

  const auto store_lines = [&](int by) {
    std::vector<int64_t> picks = Iota(line);
    for (int64_t& pick : picks) pick += line - LanesIn(by);
    const auto store = [&](size_t i) {
      frame_.UncachedStore(region_, offset + ((static_cast<int64_t>(i) * kCacheLine) - by),
                           Shuffle(lines[i], lines[i + 1], picks));
    };
    builder_.If(continues, [&] { store(0); });
    for (size_t i = 1; i + 1 < lines.size(); ++i) store(i);
  };
  const auto start_run = [&] {
    Flush();
    frame_.Store(region_, offset, lines[1], LanesBefore(builder_.Index(kCacheLine) - skew));
    return Values{};
  };
  builder_.IfRarely(~continues, start_run, {});
  builder_.Either(
      Eq(skew, kLeastShift), [&] { store_lines(kLeastShift); },
      [&] {
        builder_.Either(
            Eq(skew, 2 * kLeastShift), [&] { store_lines(2 * kLeastShift); },
            [&] { store_lines(3 * kLeastShift); });
      });
  builder_.Write(variables_, {offset + (value.lanes() * ByteSize(dtype_)), lines.back()});
}

UncachedWriter::Held UncachedWriter::ReadHeld() const {
  const Values values = builder_.Read(variables_);
  return {values.front(), values.back()};
}

Value UncachedWriter::Skew(Value offset) const {
  return (frame_.Address(region_) + offset) & (kCacheLine - 1);
}

Value UncachedWriter::LanesBefore(Value byte) const {
  std::vector<int64_t> starts = Iota(LanesIn(kCacheLine));
  for (int64_t& start : starts) start *= ByteSize(dtype_);
  return builder_.Lanes(DType::kI32, starts) < Convert(byte, DType::kI32);
}

}  // namespace smelt
