#include "compiler/loops/builder.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace smelt::loops {
namespace {

Instruction MemoryAccess(Opcode opcode, Type type, int buffer, const Values& operands,
                         std::optional<Value> mask) {
  Instruction access{opcode, type, {}, {buffer}};
  for (Value operand : operands) access.operands.push_back(operand.id());
  if (mask && mask->known() != 1) access.operands.push_back(Splat(*mask, type.lanes).id());
  return access;
}

std::optional<int64_t> FoldConstants(Opcode opcode, int64_t a, int64_t b) {
  const auto wrapping_a = static_cast<uint64_t>(a);
  if (opcode == Opcode::kAdd) return wrapping_a + b;
  if (opcode == Opcode::kSub) return wrapping_a - b;
  if (opcode == Opcode::kMul) return wrapping_a * b;
  if (opcode == Opcode::kDiv && b > 0) return a / b;
  if (opcode == Opcode::kRem && b > 0) return a % b;
  if (opcode == Opcode::kAnd) return a & b;
  if (opcode == Opcode::kOr) return a | b;
  if (opcode == Opcode::kEq) return a == b;
  if (opcode == Opcode::kLt) return a < b;
  if (opcode == Opcode::kLe) return a <= b;
  return std::nullopt;
}

// Whether `value` was converted from the float type `narrow` to a wider one, which is exact.
bool IsWidenedFloat(Value value, Type narrow) {
  const Instruction& source = value.builder().instruction(value);
  return source.opcode == Opcode::kConvert && IsFloat(value.dtype()) && IsFloat(narrow.dtype) &&
         ByteSize(narrow.dtype) < ByteSize(value.dtype()) &&
         value.builder().At(source.operands[0]).type() == narrow;
}

bool HasEffect(Opcode opcode) {
  return !IsPure(opcode) && opcode != Opcode::kLoad && opcode != Opcode::kRead &&
         opcode != Opcode::kVariable && opcode != Opcode::kFromThread;
}

}  // namespace

Value Builder::Constant(DType dtype, const Scalar& value) {
  int64_t bits = 0;
  StoreScalar(value, dtype, reinterpret_cast<std::byte*>(&bits));
  return Append({Opcode::kConstant, {dtype}, {}, {bits}});
}

Value Builder::Lanes(DType dtype, std::vector<int64_t> values) {
  const int lanes = static_cast<int>(values.size());
  return Append({Opcode::kConstant, {dtype, lanes}, {}, std::move(values)});
}

Value Builder::Lookup(DType dtype, std::vector<int64_t> table, Value index) {
  return Append({Opcode::kLookup, {dtype, index.lanes()}, {index.id()}, std::move(table)});
}

Value Builder::Size(int position) { return Append({Opcode::kSize, {}, {}, {position}}); }
Value Builder::FirstUnit() { return Append({Opcode::kFirstUnit}); }
Value Builder::EndUnit() { return Append({Opcode::kEndUnit}); }

Value Builder::Load(Type type, int buffer, Value offset, std::optional<Value> mask) {
  return Append(MemoryAccess(Opcode::kLoad, type, buffer, {offset}, mask));
}

void Builder::Store(int buffer, Value offset, Value value, std::optional<Value> mask) {
  Append(MemoryAccess(Opcode::kStore, value.type(), buffer, {offset, value}, mask));
}

void Builder::UncachedStore(int buffer, Value offset, Value value) {
  Append(MemoryAccess(Opcode::kUncachedStore, value.type(), buffer, {offset, value}, std::nullopt));
}

void Builder::Prefetch(int buffer, Value offset) {
  Append({Opcode::kPrefetch, {}, {offset.id()}, {buffer}});
}

Value Builder::Address(int buffer) { return Append({Opcode::kAddress, {}, {}, {buffer}}); }

Values Builder::For(Value begin, Value end, Value step, const Values& initial, LoopBody body) {
  if (begin.id() == end.id()) return initial;
  if (begin.known() && end.known()) {
    const int64_t length = *end.known() - *begin.known();
    if (length <= 0) return initial;
    if (step.known() >= length) return body(begin, initial);
  }
  const Values variables = Declare(initial);
  const Value counter = OpenScope({Opcode::kLoop, {}, {begin.id(), end.id(), step.id()}});
  Write(variables, body(counter, Read(variables)));
  CloseScope();
  Append({Opcode::kEnd});
  return Read(variables);
}

void Builder::For(Value begin, Value end, Value step, absl::FunctionRef<void(Value)> body) {
  For(begin, end, step, {}, [&](Value counter, const Values&) {
    body(counter);
    return Values{};
  });
}

Values Builder::If(Value condition, Branch then, Branch otherwise) {
  if (const auto known = condition.known()) return *known != 0 ? then() : otherwise();
  OpenScope({Opcode::kIf, {}, {condition.id()}, {0}});
  // A variable belongs to no scope, so it can be declared once its type is known.
  const Values variables = Declare(then());
  CloseScope();
  OpenScope({Opcode::kElse});
  Write(variables, otherwise());
  CloseScope();
  Append({Opcode::kEnd});
  return Read(variables);
}

void Builder::If(Value condition, absl::FunctionRef<void()> then) {
  Either(condition, then, [] {});
}

void Builder::Either(Value condition, absl::FunctionRef<void()> then,
                     absl::FunctionRef<void()> otherwise) {
  If(condition, [&] { return then(), Values{}; }, [&] { return otherwise(), Values{}; });
}

Values Builder::IfRarely(Value condition, Branch rare, const Values& usual) {
  if (const auto known = condition.known()) return *known != 0 ? rare() : usual;
  const Values variables = Declare(usual);
  OpenScope({Opcode::kIf, {}, {condition.id()}, {1}});
  Write(variables, rare());
  CloseScope();
  Append({Opcode::kEnd});
  return Read(variables);
}

void Builder::FailIf(Value condition, int status, Opcode how) {
  const auto fail = [&] {
    Append({how, {}, {}, {status}});
    return Values{};
  };
  IfRarely(condition, fail, {});
}

Value Builder::Append(Instruction instruction) {
  const int id = static_cast<int>(function_.size());
  if (IsPure(instruction.opcode)) {
    if (const auto folded = Fold(instruction)) return *folded;
    const auto [entry, is_new] = in_scope_.try_emplace(instruction, id);
    if (!is_new) return At(entry->second);
  }
  function_.push_back(std::move(instruction));
  return At(id);
}

std::optional<Value> Builder::Fold(const Instruction& instruction) {
  if (instruction.operands.empty()) return std::nullopt;
  const Opcode opcode = instruction.opcode;
  const Value a = At(instruction.operands[0]);
  if (opcode == Opcode::kSelect && a.known()) return At(instruction.operands[2 - *a.known()]);
  if (opcode == Opcode::kNot && a.known() && a.dtype() == DType::kBool) {
    return Constant(DType::kBool, 1 - *a.known());
  }
  if (opcode == Opcode::kConvert && IsWidenedFloat(a, instruction.type)) {
    return At(function_[a.id()].operands[0]);
  }
  if (instruction.operands.size() != 2) return std::nullopt;
  const Value b = At(instruction.operands[1]);
  if (a.known() && b.known()) {
    if (const auto result = FoldConstants(opcode, *a.known(), *b.known())) {
      return Constant(instruction.type.dtype, *result);
    }
  }
  if (opcode == Opcode::kAnd && a.dtype() == DType::kBool && (a.known() || b.known()))
    return a.known() == 0 || b.known() == 1 ? a : b;
  if (opcode == Opcode::kMul && (a.known() == 0 || b.known() == 0)) return Index(0);
  if (opcode == Opcode::kRem && b.known() == 1) return Index(0);
  if ((opcode == Opcode::kAdd && a.known() == 0) || (opcode == Opcode::kMul && a.known() == 1)) {
    return b;
  }
  const bool adds = opcode == Opcode::kAdd || opcode == Opcode::kSub;
  const bool scales = opcode == Opcode::kMul || opcode == Opcode::kDiv;
  if ((adds && b.known() == 0) || (scales && b.known() == 1)) return a;
  return std::nullopt;
}

Value Builder::OpenScope(Instruction opener) {
  const Value value = Append(std::move(opener));
  open_scopes_.push_back(value.id());
  return value;
}

void Builder::CloseScope() {
  for (size_t id = open_scopes_.back(); id < function_.size(); ++id) {
    if (IsPure(function_[id].opcode)) in_scope_.erase(function_[id]);
  }
  open_scopes_.pop_back();
}

Values Builder::Declare(const Values& initial) {
  Values variables;
  for (Value value : initial) variables.push_back(Append({Opcode::kVariable, value.type()}));
  Write(variables, initial);
  return variables;
}

Values Builder::Read(const Values& variables) {
  Values values;
  for (Value variable : variables) {
    values.push_back(Append({Opcode::kRead, variable.type(), {variable.id()}}));
  }
  return values;
}

void Builder::Write(const Values& variables, const Values& values) {
  for (size_t i = 0; i < variables.size(); ++i) {
    const Value value = Splat(values[i], variables[i].lanes());
    Append({Opcode::kWrite, value.type(), {variables[i].id(), value.id()}});
  }
}

Function Builder::Finish() && {
  if (std::ranges::count(function_, Opcode::kUncachedStore, &Instruction::opcode) > 0)
    Append({Opcode::kStoreFence});
  std::vector<bool> used(function_.size());
  for (int id = static_cast<int>(function_.size()) - 1; id >= 0; --id) {
    if (HasEffect(function_[id].opcode)) used[id] = true;
    if (!used[id]) continue;
    for (int operand : function_[id].operands) used[operand] = true;
  }
  Function kept;
  std::vector<int> new_id(function_.size());
  for (size_t id = 0; id < function_.size(); ++id) {
    if (!used[id]) continue;
    new_id[id] = static_cast<int>(kept.size());
    kept.push_back(std::move(function_[id]));
    for (int& operand : kept.back().operands) operand = new_id[operand];
  }
  return kept;
}

}  // namespace smelt::loops
