#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/loops/function.h"
#include "ir/types/scalar.h"

namespace smelt::loops {
namespace {

absl::string_view Name(Opcode opcode) {
  switch (opcode) {
    case Opcode::kConstant:
      return "constant";
    case Opcode::kSize:
      return "size";
    case Opcode::kFirstUnit:
      return "first_unit";
    case Opcode::kEndUnit:
      return "end_unit";
    case Opcode::kThread:
      return "thread";
    case Opcode::kAdd:
      return "add";
    case Opcode::kSub:
      return "sub";
    case Opcode::kMul:
      return "mul";
    case Opcode::kDiv:
      return "div";
    case Opcode::kRem:
      return "rem";
    case Opcode::kNeg:
      return "neg";
    case Opcode::kAbs:
      return "abs";
    case Opcode::kSqrt:
      return "sqrt";
    case Opcode::kFma:
      return "fma";
    case Opcode::kScale:
      return "scale";
    case Opcode::kAddPairs:
      return "add_pairs";
    case Opcode::kAddQuads:
      return "add_quads";
    case Opcode::kFloor:
      return "floor";
    case Opcode::kCeil:
      return "ceil";
    case Opcode::kRoundEven:
      return "round_even";
    case Opcode::kAnd:
      return "and";
    case Opcode::kOr:
      return "or";
    case Opcode::kXor:
      return "xor";
    case Opcode::kNot:
      return "not";
    case Opcode::kShiftLeft:
      return "shift_left";
    case Opcode::kShiftRight:
      return "shift_right";
    case Opcode::kEq:
      return "eq";
    case Opcode::kLt:
      return "lt";
    case Opcode::kLe:
      return "le";
    case Opcode::kSelect:
      return "select";
    case Opcode::kConvert:
      return "convert";
    case Opcode::kBitcast:
      return "bitcast";
    case Opcode::kSplat:
      return "splat";
    case Opcode::kShuffle:
      return "shuffle";
    case Opcode::kAnyLane:
      return "any_lane";
    case Opcode::kLoad:
      return "load";
    case Opcode::kStore:
      return "store";
    case Opcode::kUncachedStore:
      return "uncached_store";
    case Opcode::kPrefetch:
      return "prefetch";
    case Opcode::kAddress:
      return "address";
    case Opcode::kStoreFence:
      return "store_fence";
    case Opcode::kLookup:
      return "lookup";
    case Opcode::kVariable:
      return "variable";
    case Opcode::kRead:
      return "read";
    case Opcode::kWrite:
      return "write";
    case Opcode::kLoop:
      return "loop";
    case Opcode::kIf:
      return "if";
    case Opcode::kElse:
      return "else";
    case Opcode::kEnd:
      return "end";
    case Opcode::kFail:
      return "fail";
    case Opcode::kFromThread:
      return "from_thread";
    case Opcode::kBarrier:
      return "barrier";
    case Opcode::kReport:
      return "report";
    case Opcode::kLaunch:
      return "launch";
  }
  return "";
}

bool HasResult(Opcode opcode) {
  return IsPure(opcode) || opcode == Opcode::kLoad || opcode == Opcode::kVariable ||
         opcode == Opcode::kRead || opcode == Opcode::kLoop || opcode == Opcode::kFromThread;
}

std::string Immediates(const Instruction& instruction) {
  if (instruction.immediates.empty()) return "";
  const auto format = [&](std::string* out, int64_t bits) {
    if (instruction.opcode != Opcode::kConstant) return absl::StrAppend(out, bits);
    const DType dtype = instruction.type.dtype;
    *out += smelt::ToString(LoadScalar(dtype, reinterpret_cast<const std::byte*>(&bits)), dtype);
  };
  return absl::StrCat(" [", absl::StrJoin(instruction.immediates, " ", format), "]");
}

}  // namespace

std::string ToString(const Function& function) {
  std::string text;
  size_t depth = 1;
  for (size_t id = 0; id < function.size(); ++id) {
    const Instruction& instruction = function[id];
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::kElse || opcode == Opcode::kEnd) --depth;
    text.append(2 * depth, ' ');
    if (HasResult(opcode)) {
      absl::StrAppend(&text, "%", id, ": ", smelt::Name(instruction.type.dtype));
      if (instruction.type.lanes > 1) absl::StrAppend(&text, "x", instruction.type.lanes);
      text += " = ";
    }
    absl::StrAppend(&text, Name(opcode), Immediates(instruction));
    for (int operand : instruction.operands) absl::StrAppend(&text, " %", operand);
    text += "\n";
    if (opcode == Opcode::kLoop || opcode == Opcode::kIf || opcode == Opcode::kElse) ++depth;
  }
  return text;
}

}  // namespace smelt::loops
