#ifndef SMELT_COMPILER_LOOPS_BUILDER_H_
#define SMELT_COMPILER_LOOPS_BUILDER_H_

#include <concepts>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "compiler/loops/function.h"
#include "compiler/loops/value.h"
#include "compiler/target.h"
#include "ir/types/hash_tables.h"
#include "ir/types/scalar.h"

namespace smelt::loops {

// Appends instructions to a function. Arithmetic is in value.h; here are constants, memory and
// control flow.
class Builder {
 public:
  explicit Builder(Target target) : target_(std::move(target)) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const Target& target() const { return target_; }

  // A scalar: `value` cast to `dtype`.
  Value Constant(DType dtype, const Scalar& value);
  Value Index(int64_t value) { return Constant(DType::kI64, value); }
  // A vector with an integer or bool in each lane.
  Value Lanes(DType dtype, std::vector<int64_t> values);
  // The element of a constant table, for each lane of `index`. The table holds bits.
  Value Lookup(DType dtype, std::vector<int64_t> table, Value index);

  Value Size(int position);
  Value FirstUnit();
  Value EndUnit();

  // For a GPU.
  Value Thread() { return Append({Opcode::kThread}); }
  Value FromThread(Value value, Value thread) {
    return Append({Opcode::kFromThread, value.type(), {value.id(), thread.id()}});
  }
  void Barrier() { Append({Opcode::kBarrier}); }

  // See Opcode for the meaning of offsets and masks. Memory holds no bool: use u8.
  Value Load(Type type, int buffer, Value offset, std::optional<Value> mask = std::nullopt);
  void Store(int buffer, Value offset, Value value, std::optional<Value> mask = std::nullopt);
  void UncachedStore(int buffer, Value offset, Value value);

  void Prefetch(int buffer, Value offset);
  Value Address(int buffer);

  // Runs `body` for begin, begin + step, ... below `end`. What it returns is carried into the next
  // round, and out of the last. A loop known to run once is no loop.
  using LoopBody = absl::FunctionRef<Values(Value counter, const Values& carried)>;
  Values For(Value begin, Value end, Value step, const Values& initial, LoopBody body);
  void For(Value begin, Value end, Value step, absl::FunctionRef<void(Value counter)> body);

  // Conditions are scalars. Both branches return values of the same types.
  using Branch = absl::FunctionRef<Values()>;
  Values If(Value condition, Branch then, Branch otherwise);
  void If(Value condition, absl::FunctionRef<void()> then);
  void Either(Value condition, absl::FunctionRef<void()> then, absl::FunctionRef<void()> otherwise);
  // `usual`, or what `rare` returns if the condition holds. That code is kept out of the way.
  Values IfRarely(Value condition, Branch rare, const Values& usual);

  // Variables belong to no scope.
  Values Declare(const Values& initial);
  Values Read(const Values& variables);
  void Write(const Values& variables, const Values& values);

  // `how` is kFail or kReport.
  void FailIf(Value condition, int status, Opcode how = Opcode::kFail);

  // Folds index arithmetic, and reuses an equal pure instruction that is still in scope.
  Value Append(Instruction instruction);
  const Instruction& instruction(Value value) const { return function_[value.id()]; }
  // The result of the instruction at a position.
  Value At(int id) { return {this, id, function_[id].type}; }

  // The function, without the instructions that nothing uses. It ends with a fence if it has
  // uncached stores.
  Function Finish() &&;

 private:
  Value OpenScope(Instruction opener);
  void CloseScope();
  std::optional<Value> Fold(const Instruction& instruction);

  Target target_;
  Function function_;
  HashMap<Instruction, int> in_scope_;
  // Where each open scope starts.
  std::vector<int> open_scopes_;
};

}  // namespace smelt::loops

#endif  // SMELT_COMPILER_LOOPS_BUILDER_H_
