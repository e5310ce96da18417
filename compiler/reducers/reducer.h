#ifndef SMELT_COMPILER_REDUCERS_REDUCER_H_
#define SMELT_COMPILER_REDUCERS_REDUCER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/maths/element.h"
#include "ir/types/device.h"

namespace smelt {

// A tuple of values with equal lanes. Each lane is a reduction of its own.
using State = loops::Values;

State SliceState(State state, int first, int count);

// As Expr::result numbers them.
using Results = std::vector<Element>;

struct StatePart {
  // Never bool, so that a state can go to memory as it is.
  DType dtype;
  Scalar identity;
};

// How the lanes of a state compare in the elements that they have taken. It changes no result.
enum class Pace : uint8_t {
  kEven,
  kStaggered,  // Some have sat out the tail of an axis, or were masked.
};

// What one step feeds to a reducer.
struct Item {
  Element element;
  std::optional<loops::Value> factor;
  // Of the type that the reducer asks for, counted from the origin of the block.
  std::optional<loops::Value> index;
  // If present, the other lanes keep their state, whatever the reducer gives them.
  std::optional<loops::Value> mask;
  Pace pace = Pace::kStaggered;
};

// A float block of this many steps, folded, stays within the promised error of a sum.
inline constexpr int64_t kAccurateBlockSteps = 64;

// A reduction in two levels. A *block* of a few steps runs in a narrow state that is cheap to
// update. It is then widened and merged into a *total*, which stays accurate over any number of
// blocks. The same merge joins lanes, blocks and chunks.
class Reducer {
 public:
  struct Traits {
    std::vector<StatePart> narrow;
    std::vector<StatePart> wide;
    int64_t block_steps = kAccurateBlockSteps;
    // Whether Merge also takes narrow states.
    bool merges_narrow = true;
    std::optional<DType> index_type;
  };

  explicit Reducer(Traits traits) : traits_(std::move(traits)) {}
  Reducer(const Reducer&) = delete;
  Reducer& operator=(const Reducer&) = delete;
  virtual ~Reducer() = default;

  const Traits& traits() const { return traits_; }

  virtual State Update(const State& narrow, const Item& item) const = 0;
  // By default, converts each part.
  virtual State Widen(const State& narrow, loops::Value origin) const;
  virtual State Merge(const State& a, const State& b) const = 0;
  // Merges groups of so many lanes into one. By default it goes pairwise, by halves.
  virtual State Fold(State state, int lanes) const;
  // `count` is the size of the group before masking.
  virtual Results Finish(const State& wide, loops::Value count) const = 0;

 private:
  Traits traits_;
};

// The reducer for one of a stage's reductions. Its states are the same on every device.
std::unique_ptr<Reducer> MakeReducer(const Kernel& kernel, StageId stage, int reduction,
                                     Device device = Device::kCpu);

}  // namespace smelt

#endif  // SMELT_COMPILER_REDUCERS_REDUCER_H_
