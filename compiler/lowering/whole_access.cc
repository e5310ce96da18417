#include "compiler/lowering/whole_access.h"

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/lowering/lane_copy.h"

namespace smelt {
namespace {

using loops::Value;
using loops::Values;
using Mask = std::optional<Value>;

// In elements. Set by sums of a table's columns, written out one by one.
constexpr int64_t kLongestPickedStep = 12;

// A masked load of a span takes a shuffle of the mask for each lane that shares an element.
constexpr size_t kMostMaskedReaders = 4;

// A reversed axis, a channel of stereo sound and one of an image. Each costs compile time.
constexpr std::array kLikelySteps = {-1, 2, 3};

// One load or store, with the parts of a complex number in neighbouring lanes.
class Access {
 public:
  Access(Frame& frame, const Point& point, const Location& location, DType dtype, int parts,
         Mask guard)
      : frame_(frame),
        builder_(frame.builder()),
        region_(location.region),
        dtype_(dtype),
        bytes_(ByteSize(dtype)),
        parts_(parts),
        member_(location.member),
        offsets_(Locate(frame, point, location.position)),
        mask_(location.is_padded ? std::nullopt : point.Mask()) {
    if (mask_ && !guard && point.masked_lanes == point.lanes())
      active_lanes_ = *point.active_lanes * parts;
    if (!offsets_.varying) uncached_ = location.uncached;
    if (location.shift) offsets_.base = offsets_.base + *location.shift;
    // Even with every lane masked, a load from an unmapped page takes hundreds of cycles.
    if (guard && frame.target().device == Device::kCpu)
      offsets_.base = Select(AnyLane(*guard), offsets_.base, 0);
    if (!offsets_.varying && SpacingOf(offsets_.fixed, bytes_) == Spacing::kSame) {
      offsets_.fixed.resize(1);
      mask_ = guard ? Mask(AnyLane(mask_ && guard->lanes() > 1 ? *mask_ & *guard : *guard))
                    : std::nullopt;
    } else if (guard) {
      mask_ = mask_ ? *mask_ & *guard : *guard;
    }
    const std::vector<LanePattern::Side>& sides = point.pattern.sides();
    if (offsets_.varying && location.position.loaded.empty() && sides.size() == 1) {
      stride_ = frame.Size(location.position.Stride(sides.front().axis));
    }
    if (offsets_.varying && !mask_ && location.position.loaded.empty() &&
        point.lanes() >= kLeastCopiedLanes && frame.target().device == Device::kCpu &&
        !(point.lane_axis && location.position.Uses(*point.lane_axis)))
      lane_copy_.emplace(frame, point, region_, location.position, dtype, parts);
    if (parts > 1) SplitIntoParts();
  }

  Values Load() const {
    const Value all = stride_ ? builder_
                                    .If(
                                        IsContiguous(), [&] { return Values{LoadRun()}; },
                                        [&] { return Values{Gather()}; })
                                    .front()
                              : LoadAnyhow();
    if (parts_ == 1) return {all};
    Values parts;
    for (int part = 0; part < parts_; ++part) {
      std::vector<int64_t> picks = Iota(lanes() / parts_);
      for (int64_t& pick : picks) pick = (pick * parts_) + part;
      parts.push_back(Shuffle(all, picks));
    }
    return parts;
  }

  void Store(const Values& parts) const {
    const int count = lanes() / parts_;
    Value all = Splat(parts.front(), count);
    if (parts_ > 1) {
      std::vector<int64_t> picks = Iota(lanes());
      for (int64_t& pick : picks) pick = (pick / 2) + (pick % 2 * count);
      all = Shuffle(all, Splat(parts.back(), count), picks);
    }
    if (stride_)
      return builder_.Either(IsContiguous(), [&] { StoreRun(all); }, [&] { Scatter(all); });
    if (!offsets_.varying &&
        (lanes() == 1 || SpacingOf(offsets_.fixed, bytes_) == Spacing::kContiguous))
      return StoreRun(all);
    if (offsets_.varying || mask_ || !StorePermuted(all)) Scatter(all);
  }

 private:
  int lanes() const { return static_cast<int>(offsets_.fixed.size()); }

  Value IsContiguous() const { return Eq(*stride_, bytes_ * parts_); }

  void SplitIntoParts() {
    std::vector<int64_t> owners = Iota(lanes() * parts_);
    std::vector<int64_t> fixed;
    for (int64_t& lane : owners) {
      fixed.push_back(offsets_.fixed[lane / parts_] + (lane % parts_ * bytes_));
      lane /= parts_;
    }
    offsets_.fixed = std::move(fixed);
    if (offsets_.varying) offsets_.varying = Shuffle(*offsets_.varying, owners);
    if (mask_ && mask_->lanes() > 1) mask_ = Shuffle(*mask_, owners);
  }

  // Without mask registers, all but a masked load of whole words is slow enough to be worth a
  // branch.
  bool AvoidsMask(bool is_store) const {
    const Target& target = builder_.target();
    return mask_ && lanes() > 1 && !target.has_mask_registers &&
           (is_store || bytes_ < 4 || target.machine.vector_bytes < 32);
  }

  Value LoadRun() const {
    const auto load = [&](Mask mask) {
      return Values{frame_.Load({dtype_, lanes()}, region_, offsets_.base, mask)};
    };
    if (!AvoidsMask(false)) return load(mask_).front();
    return builder_
        .If(
            AnyLane(~*mask_), [&] { return load(mask_); }, [&] { return load(std::nullopt); })
        .front();
  }

  void StoreRun(Value value) const {
    const auto store = [&](Mask mask) { frame_.Store(region_, offsets_.base, value, mask); };
    if (uncached_ != nullptr && !mask_ && lanes() * bytes_ % kCacheLine == 0)
      return uncached_->Store(offsets_.base, value);
    if (!AvoidsMask(true)) return store(mask_);
    if (active_lanes_) return StoreByHalves(value);
    builder_.Either(AnyLane(~*mask_), [&] { store(mask_); }, [&] { store(std::nullopt); });
  }

  // One plain store for each bit of the count. AMD's masked stores take six times as long.
  void StoreByHalves(Value value) const {
    for (int piece = static_cast<int>(std::bit_floor<unsigned>(lanes())); piece > 0; piece /= 2) {
      const auto store = [&] {
        const Value earlier = *active_lanes_ & -(2 * piece);
        frame_.Store(region_, offsets_.base + (earlier * bytes_), Slice(value, 0, piece));
        std::vector<int64_t> rest = Iota(piece);
        for (int64_t& lane : rest) lane = std::min<int64_t>(lane + piece, value.lanes() - 1);
        return Values{piece > 1 ? Shuffle(value, rest) : Slice(value, 0, 1)};
      };
      value = builder_
                  .If(Ne(*active_lanes_ & piece, 0), store,
                      [&] { return Values{Slice(value, 0, piece)}; })
                  .front();
    }
  }

  Value Gather() const {
    const bool tries_steps = stride_ && parts_ == 1 && (!mask_ || HasMaskedLoads()) &&
                             frame_.target().device == Device::kCpu;
    return LoadByStep(tries_steps ? absl::MakeConstSpan(kLikelySteps) : absl::Span<const int>());
  }

  // By vectors if the stride is one of these numbers of elements, and otherwise lane by lane.
  Value LoadByStep(absl::Span<const int> steps) const {
    if (steps.empty()) {
      return lane_copy_ ? lane_copy_->Load(offsets_.base)
                        : frame_.Load({dtype_, lanes()}, region_, offsets_.Sum(), mask_);
    }
    std::vector<int64_t> offsets = Iota(lanes());
    for (int64_t& offset : offsets) offset *= int64_t{steps.front()} * bytes_;
    return builder_
        .If(
            Eq(*stride_, steps.front() * bytes_), [&] { return Values{LoadAndPick(offsets)}; },
            [&] { return Values{LoadByStep(steps.subspan(1))}; })
        .front();
  }

  void Scatter(Value value) const {
    if (lane_copy_) return lane_copy_->Store(offsets_.base, value);
    frame_.Store(region_, offsets_.Sum(), value, mask_);
  }

  // Each lane's element, counted from the lowest.
  std::vector<int64_t> Elements(const std::vector<int64_t>& offsets) const {
    std::vector<int64_t> elements = offsets;
    const int64_t lowest = std::ranges::min(elements);
    for (int64_t& element : elements) element = (element - lowest) / bytes_;
    return elements;
  }

  Value LoadAnyhow() const {
    if (offsets_.varying) return Gather();
    const Spacing spacing = SpacingOf(offsets_.fixed, bytes_);
    if (spacing == Spacing::kSame || spacing == Spacing::kContiguous) return LoadRun();
    if (member_ && (!mask_ || CanMaskSpan())) return LoadGroups();
    const bool picks = mask_ ? spacing == Spacing::kNear && CanMaskSpan()
                             : spacing == Spacing::kNear || PicksFromAfar();
    return picks ? LoadAndPick(offsets_.fixed) : Gather();
  }

  // Shuffles of two registers, which come with mask registers, beat a gather over longer steps too.
  bool PicksFromAfar() const {
    const auto [lowest, highest] = std::ranges::minmax(offsets_.fixed);
    const int64_t step = std::min<int64_t>(kLongestPickedStep * bytes_, kCacheLine);
    return builder_.target().has_mask_registers && lanes() >= kLeastCopiedLanes &&
           highest - lowest < step * lanes() &&
           std::ranges::all_of(
               offsets_.fixed, [&](int64_t offset) { return offset % bytes_ == 0; });
  }

  bool HasMaskedLoads() const {
    const Target& target = builder_.target();
    return target.has_mask_registers || (target.has_masked_words && bytes_ >= 4);
  }

  bool CanMaskSpan() const {
    return HasMaskedLoads() && Readers(Elements(offsets_.fixed)).size() <= kMostMaskedReaders;
  }

  // For each element of a span: the first lane that takes it, or lanes() for none. Then likewise
  // the second, and so on.
  std::vector<std::vector<int64_t>> Readers(const std::vector<int64_t>& elements) const {
    std::vector<size_t> counts(std::ranges::max(elements) + 1);
    std::vector<std::vector<int64_t>> readers;
    for (int lane = 0; lane < lanes(); ++lane) {
      const size_t turn = counts[elements[lane]]++;
      if (turn == readers.size()) readers.emplace_back(counts.size(), lanes());
      readers[turn][elements[lane]] = lane;
    }
    return readers;
  }

  Value LoadGroups() const {
    const int64_t size = offsets_.fixed[1] / bytes_;
    std::vector<int64_t> owners = Iota(static_cast<int>(size) * lanes());
    for (int64_t& owner : owners) owner /= size;
    std::vector<int64_t> picks = Iota(lanes());
    for (int64_t& pick : picks) pick = (pick * size) + *member_;
    return Shuffle(frame_.Load({dtype_, static_cast<int>(owners.size())}, region_,
                               offsets_.base - (*member_ * bytes_),
                               mask_ ? Mask(Shuffle(*mask_, owners)) : std::nullopt),
                   picks);
  }

  Value LoadAndPick(const std::vector<int64_t>& offsets) const {
    const std::vector<int64_t> elements = Elements(offsets);
    const auto span = static_cast<int>(std::ranges::max(elements)) + 1;
    const auto pick = [&](Mask mask) {
      return Shuffle(
          frame_.Load({dtype_, span}, region_, offsets_.base + std::ranges::min(offsets), mask),
          elements);
    };
    if (!mask_) return pick(std::nullopt);
    const auto zeros = [&](DType dtype) {
      return Splat(builder_.Constant(dtype, int64_t{0}), lanes());
    };
    const std::vector<std::vector<int64_t>> readers = Readers(elements);
    Mask is_read;
    for (const std::vector<int64_t>& turn : readers) {
      const Value own = Shuffle(Splat(*mask_, lanes()), zeros(DType::kBool), turn);
      is_read = is_read ? *is_read | own : own;
    }
    return readers.size() == 1 ? pick(is_read) : Select(*mask_, pick(is_read), zeros(dtype_));
  }

  // Works if the lanes fill a run in some other order.
  bool StorePermuted(Value value) const {
    const std::vector<int64_t> elements = Elements(offsets_.fixed);
    if (std::ranges::max(elements) + 1 != lanes()) return false;
    std::vector<int64_t> picks(lanes());
    for (int lane = 0; lane < lanes(); ++lane) picks[elements[lane]] = lane;
    frame_.Store(region_, offsets_.base + std::ranges::min(offsets_.fixed), Shuffle(value, picks));
    return true;
  }

  Frame& frame_;
  loops::Builder& builder_;
  const Region& region_;
  DType dtype_;
  int bytes_;
  int parts_;
  std::optional<int64_t> member_;
  LaneOffsets offsets_;
  Mask mask_;
  // If the mask holds for so many lanes, and they are the first.
  std::optional<Value> active_lanes_;
  // If only a symbolic stride keeps the lanes from being neighbours.
  std::optional<Value> stride_;
  std::optional<LaneCopy> lane_copy_;
  const UncachedWriter* uncached_ = nullptr;
};

}  // namespace

Values LoadWhole(Frame& frame, const Point& point, const Location& location, DType dtype, int parts,
                 Mask guard) {
  return Access(frame, point, location, dtype, parts, guard).Load();
}

void StoreWhole(Frame& frame, const Point& point, const Location& location, const Values& parts) {
  Access(frame, point, location, parts.front().dtype(), static_cast<int>(parts.size()),
         std::nullopt)
      .Store(parts);
}

}  // namespace smelt
