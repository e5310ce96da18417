#ifndef SMELT_COMPILER_LOWERING_SLOTS_H_
#define SMELT_COMPILER_LOWERING_SLOTS_H_

#include <optional>
#include <vector>

#include "compiler/lowering/accumulators.h"
#include "compiler/tree/tree.h"

namespace smelt {

// The states of a schedule's accumulators, in registers or in memory, for one function.
class Slots {
 public:
  // `partials` is a position in Plan::buffers.
  Slots(Frame& frame, const tree::Schedule& schedule, int partials);

  // Absent if the schedule has no partial results.
  const std::optional<Dim>& partial_bytes() const { return partial_bytes_; }

  // `origin` is where the stretch of the stage's innermost axis starts.
  void Declare(int accumulator, const Point& point, loops::Value origin);
  void Retire(int accumulator) { all_[accumulator].registers.clear(); }

  void Clear(const tree::Slot& slot, const Point& point);
  void Update(const tree::Slot& slot, const Point& point);
  void Merge(const tree::Slot& into, const tree::Slot& from, const Point& point);
  void Move(const tree::Slot& into, const tree::Slot& from, const Point& point);
  void Finish(const tree::Slot& slot, Point& point);

  // What a loop must carry for these accumulators, and the way back.
  loops::Values Registers(const std::vector<int>& accumulators) const;
  void SetRegisters(const std::vector<int>& accumulators, const loops::Values& values);

 private:
  struct Held {
    const tree::Accumulator& accumulator;
    Accumulators reducers;
    // Empty unless it is in registers and declared. The states of an array lie end to end.
    State registers;
    std::optional<StateArray> array;
    std::optional<loops::Value> origin;
    // Lanes that were masked there already are never merged with others, so they may run on.
    bool is_declared_in_tail = false;

    bool is_block() const { return accumulator.level == tree::Accumulator::Level::kBlock; }
    std::vector<StatePart> parts() const { return reducers.Parts(accumulator.level); }
  };

  State Read(const tree::Slot& slot, const Point& point) const;
  void Write(const tree::Slot& slot, const Point& point, const State& state);
  // As a total of so many lanes.
  State ReadTotal(const tree::Slot& slot, const Point& point, int lanes) const;
  // At the level of another accumulator, and with its strands.
  State ReadFor(const Held& into, const tree::Slot& from, const Point& point) const;
  int64_t FirstRegister(const tree::Slot& slot, const Point& point) const;
  // The states of a step, which lie together from the slot's index on.
  Point StepInScratch(const tree::Slot& slot, const Point& point) const;

  Frame& frame_;
  const tree::Schedule& schedule_;
  std::vector<Held> all_;
  std::optional<Dim> partial_bytes_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_SLOTS_H_
