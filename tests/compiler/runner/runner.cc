#include "tests/compiler/runner/runner.h"

#include <array>
#include <cstddef>
#include <numeric>

#include "compiler/jit/jit.h"

namespace smelt {
namespace {

using loops::Function;
using loops::Instruction;
using loops::Opcode;
using loops::Value;

// Two variables for the operands, the arithmetic of kScale on them, and a store of the result.
Function ScaleByArithmetic(loops::Type type) {
  loops::Builder builder({});
  const Value value = builder.Append({Opcode::kVariable, type});
  const Value exponent = builder.Append({Opcode::kVariable, type});
  const bool is_f32 = type.dtype == DType::kF32;
  const int bias = is_f32 ? 127 : 1023;
  const auto power_of_two = [&](Value n) {
    const Value biased = Convert(n + bias, is_f32 ? DType::kI32 : DType::kI64);
    return Bitcast(biased << (is_f32 ? 23 : 52), type.dtype);
  };
  const Value n = Min(Max(exponent, 2 * (1 - bias)), 2 * bias);
  const Value half = Floor(n / 2);
  const Value scaled = value * power_of_two(half) * power_of_two(n - half);
  builder.Store(0, builder.Index(0), Select(IsNan(exponent), exponent, scaled));
  return std::move(builder).Finish();
}

// Returns the copy's position.
int AppendCopy(Instruction instruction, const std::vector<int>& new_ids, Function& function) {
  for (int& operand : instruction.operands) operand = new_ids[operand];
  function.push_back(std::move(instruction));
  return static_cast<int>(function.size()) - 1;
}

Function WithoutScale(const Function& function) {
  Function result;
  std::vector<int> new_ids;
  for (const Instruction& instruction : function) {
    if (instruction.opcode != Opcode::kScale) {
      new_ids.push_back(AppendCopy(instruction, new_ids, result));
      continue;
    }
    const Function steps = ScaleByArithmetic(instruction.type);
    std::vector<int> step_ids = {new_ids[instruction.operands[0]],
                                 new_ids[instruction.operands[1]]};
    while (step_ids.size() + 1 < steps.size()) {
      step_ids.push_back(AppendCopy(steps[step_ids.size()], step_ids, result));
    }
    new_ids.push_back(step_ids[steps.back().operands[1]]);
  }
  return result;
}

}  // namespace

const std::vector<Target>& RunnableTargets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> runnable = {ValueOrThrow(FindTarget(""))};
    for (const char* cpu : {"x86-64-v3", "x86-64-v2"}) {
      const Target level = ValueOrThrow(FindTarget(cpu));
      if (level.machine.vector_bytes < runnable.front().machine.vector_bytes)
        runnable.push_back(level);
    }
    return runnable;
  }();
  return targets;
}

Value LaneNumbers(loops::Builder& builder, int lanes) {
  std::vector<int64_t> numbers(lanes);
  std::iota(numbers.begin(), numbers.end(), 0);
  return builder.Lanes(DType::kI64, numbers);
}

CompiledFunction::CompiledFunction(loops::Builder&& builder) {
  const Target target = builder.target();
  Function function = std::move(builder).Finish();
  if (!target.has_mask_registers) function = WithoutScale(function);
  const MachineCode code = ValueOrThrow(GenerateCode({function}, target, 1));
  image_ = ValueOrThrow(CodeImage::Map(code.image));
  entry_ = code.entries.front();
}

int CompiledFunction::Run(const std::vector<void*>& buffers, const std::vector<int64_t>& sizes,
                          int64_t units) const {
  std::vector<std::byte*> bytes;
  bytes.reserve(buffers.size());
  for (void* buffer : buffers) bytes.push_back(static_cast<std::byte*>(buffer));
  alignas(64) std::array<std::byte, 1024> scratch{};
  return image_.function(entry_)(bytes.data(), sizes.data(), 0, units, scratch.data());
}

}  // namespace smelt
