#include <algorithm>
#include <vector>

#include "compiler/loops/function.h"
#include "ir/types/status.h"

namespace smelt::loops {
namespace {

constexpr Type kIndex{DType::kI64};
constexpr Type kCondition{DType::kBool};

bool IsValidAccess(Type type, const std::vector<Type>& operands, size_t mask_position) {
  const Type offset = operands[0];
  const bool offset_fits =
      offset == kIndex || (offset.lanes == type.lanes && IsSigned(offset.dtype));
  const bool mask_fits =
      operands.size() == mask_position || operands[mask_position] == Type{DType::kBool, type.lanes};
  return offset_fits && mask_fits && type.dtype != DType::kBool;
}

bool HasValidTypes(const Instruction& instruction, const std::vector<Type>& operands) {
  const Type type = instruction.type;
  const auto all_are = [&](Type expected) {
    return std::ranges::all_of(operands, [&](Type operand) { return operand == expected; });
  };
  switch (instruction.opcode) {
    case Opcode::kConstant:
      return instruction.immediates.size() == 1 || instruction.immediates.size() == type.lanes;
    case Opcode::kSize:
    case Opcode::kFirstUnit:
    case Opcode::kEndUnit:
    case Opcode::kThread:
    case Opcode::kBarrier:
    case Opcode::kReport:
    case Opcode::kLaunch:
    case Opcode::kAddress:
    case Opcode::kStoreFence:
    case Opcode::kVariable:
    case Opcode::kElse:
    case Opcode::kEnd:
    case Opcode::kFail:
      return operands.empty();
    case Opcode::kAdd:
    case Opcode::kSub:
    case Opcode::kMul:
    case Opcode::kDiv:
    case Opcode::kNeg:
    case Opcode::kRead:
    case Opcode::kWrite:
      return all_are(type);
    case Opcode::kAbs:
    case Opcode::kSqrt:
    case Opcode::kFma:
    case Opcode::kScale:
    case Opcode::kFloor:
    case Opcode::kCeil:
    case Opcode::kRoundEven:
      return all_are(type) && IsFloat(type.dtype);
    case Opcode::kAddPairs:
    case Opcode::kAddQuads:
      return all_are(type) && type.dtype == DType::kI32;
    case Opcode::kRem:
    case Opcode::kAnd:
    case Opcode::kOr:
    case Opcode::kXor:
    case Opcode::kNot:
    case Opcode::kShiftLeft:
    case Opcode::kShiftRight:
      return all_are(type) && !IsFloat(type.dtype);
    case Opcode::kEq:
    case Opcode::kLt:
    case Opcode::kLe:
      return all_are({operands[0].dtype, type.lanes});
    case Opcode::kSelect:
      return operands[0] == Type{DType::kBool, type.lanes} && operands[1] == type &&
             operands[2] == type;
    case Opcode::kConvert:
      return operands[0].lanes == type.lanes;
    case Opcode::kBitcast:
      return operands[0].lanes * ByteSize(operands[0].dtype) == type.lanes * ByteSize(type.dtype) &&
             operands[0].dtype != DType::kBool && type.dtype != DType::kBool;
    case Opcode::kSplat:
      return all_are({type.dtype});
    case Opcode::kShuffle:
      return all_are({type.dtype, operands[0].lanes}) &&
             std::ranges::max(instruction.immediates) < 2 * int64_t{operands[0].lanes};
    case Opcode::kAnyLane:
      return operands[0].dtype == DType::kBool;
    case Opcode::kLoad:
      return IsValidAccess(type, operands, 1);
    case Opcode::kStore:
    case Opcode::kUncachedStore:
      return IsValidAccess(type, operands, 2);
    case Opcode::kPrefetch:
    case Opcode::kLoop:
      return all_are(kIndex);
    case Opcode::kFromThread:
      return operands[0] == type && operands[1] == kIndex;
    case Opcode::kLookup:
      return IsInteger(operands[0].dtype);
    case Opcode::kIf:
      return all_are(kCondition);
  }
  return false;
}

}  // namespace

absl::Status Verify(const Function& function) {
  std::vector<bool> in_scope(function.size());
  std::vector<int> open_scopes;
  for (int id = 0; id < std::ssize(function); ++id) {
    const Instruction& instruction = function[id];
    const Opcode opcode = instruction.opcode;
    std::vector<Type> operands;
    for (int operand : instruction.operands) {
      if (operand < 0 || operand >= id ||
          (!in_scope[operand] && function[operand].opcode != Opcode::kVariable)) {
        return Bug("loop instruction %", id, " uses %", operand, ", which is out of scope");
      }
      operands.push_back(function[operand].type);
    }
    if (!HasValidTypes(instruction, operands)) {
      return Bug("loop instruction %", id, " has operands of the wrong types");
    }
    in_scope[id] = true;
    if (opcode == Opcode::kElse || opcode == Opcode::kEnd) {
      if (open_scopes.empty()) return Bug("loop instruction %", id, " closes no scope");
      std::fill(in_scope.begin() + open_scopes.back(), in_scope.begin() + id, false);
      open_scopes.pop_back();
    }
    if (opcode == Opcode::kLoop || opcode == Opcode::kIf || opcode == Opcode::kElse) {
      open_scopes.push_back(id);
    }
  }
  return open_scopes.empty() ? absl::OkStatus() : Bug("a scope of loop instructions is left open");
}

}  // namespace smelt::loops
