// Every elementwise op and cast on every dtype, against the interpreter.

#include "compiler/maths/elementwise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "compiler/jit/jit.h"
#include "compiler/maths/float_bits.h"
#include "gtest/gtest.h"
#include "ir/interpreter/element.h"
#include "tests/compiler/maths/harness.h"

namespace smelt {
namespace {

using enum ElementOp;
using maths::FormatOf;
using ComplexNumber = std::complex<double>;

std::vector<Scalar> EdgeCases(DType dtype) {
  std::vector<Scalar> values;
  if (IsFloat(dtype)) {
    for (const double x : SpecialValues(dtype)) values.emplace_back(x);
  } else if (IsComplex(dtype)) {
    for (const double re : {0.0, -0.0, 1.0, -2.5}) {
      for (const double im : {0.0, 3.0, -0.75}) values.emplace_back(ComplexNumber(re, im));
    }
  } else {
    const uint64_t top = uint64_t{1} << (8 * ByteSize(dtype) - 1);
    for (const int64_t small : {0, 1, -1, 2, -2, 3, 7, -7, 63, 64, 65}) values.emplace_back(small);
    values.insert(values.end(), {top - 1, top, top + 1});
  }
  return values;
}

Scalar RandomElement(DType dtype, std::mt19937_64& random) {
  const auto number = [&](int widest_exponent) {
    const int exponent = static_cast<int>(random() % (widest_exponent + 4)) - 4;
    return std::ldexp(static_cast<double>(static_cast<int64_t>(random())), exponent - 63);
  };
  if (IsComplex(dtype)) return ComplexNumber(number(4), number(4));
  if (IsFloat(dtype)) return number(random() % 2 == 0 ? 4 : 70);
  if (dtype == DType::kBool) return random() % 2;
  const auto bits = static_cast<int64_t>(random());
  return bits >> (random() % 64);
}

// Two operands: every pair of edge cases, then random ones.
std::vector<Column> Operands(DType dtype) {
  std::vector<Column> columns = {{dtype}, {dtype}};
  for (const Scalar& a : EdgeCases(dtype)) {
    for (const Scalar& b : EdgeCases(dtype)) {
      columns[0].Append(a);
      columns[1].Append(b);
    }
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) columns[i % 2].Append(RandomElement(dtype, random));
  return columns;
}

bool IsOneOf(Op op, const std::vector<ElementOp>& ops) {
  return std::ranges::find(ops, op.element_op()) != ops.end();
}

bool IsApproximate(Op op, DType dtype) {
  if (IsComplex(dtype)) return IsOneOf(op, {kMul, kDiv, kAbs, kExp});
  return IsFloat(dtype) && Is(op, kApproximated);
}

// The attributes to try an op with.
std::vector<Attributes> Variants(Op op, DType dtype) {
  const auto bound = [&](int64_t number) { return Cast(number, dtype); };
  if (op == kLeakyRelu) return {{{Attr::kAlpha, Scalar(0.1)}}};
  if (op == kGelu) {
    return {{{Attr::kApproximate, std::string("none")}},
            {{Attr::kApproximate, std::string("tanh")}}};
  }
  if (op == kClamp) {
    return {{{Attr::kMin, bound(0)}},
            {{Attr::kMax, bound(2)}},
            {{Attr::kMin, bound(1)}, {Attr::kMax, bound(7)}},
            {{Attr::kMin, bound(7)}, {Attr::kMax, bound(1)}}};
  }
  if (op != kCast) return {Attributes()};
  std::vector<Attributes> casts;
  for (const DTypeInfo& to : kDTypes) casts.push_back({{Attr::kDType, to.dtype}});
  return casts;
}

// One node. Its operands are {a}, {a, b} or {a, a, b}.
struct Case {
  Node node;
  // Stands in place of the operand at `constant_position`.
  std::optional<Scalar> constant;
  int constant_position = 1;

  template <typename T>
  std::vector<T> Arrange(std::array<T, 2> pair, const T& replacement) const {
    if (constant) pair[constant_position] = replacement;
    std::vector<T> operands(Info(node.op).min_operands, pair[0]);
    if (operands.size() > 1) operands.back() = pair[1];
    return operands;
  }
};

std::vector<Case> Cases(DType dtype) {
  std::vector<Case> cases;
  for (const OpInfo& row : OpTable()) {
    if (row.op.kind() != OpKind::kElementwise || !Accepts(row.op, dtype)) continue;
    if (row.op == kComplex && IsHalf(dtype)) continue;
    // These have a test of their own, which is stricter.
    if (IsFloat(dtype) && !IsHalf(dtype) && IsApproximate(row.op, dtype)) continue;
    for (const Attributes& attributes : Variants(row.op, dtype)) {
      cases.push_back({.node = {.op = row.op, .attributes = attributes}});
    }
    // Constants take other code here.
    if (!IsComplex(dtype) && IsOneOf(row.op, {kDiv, kPow, kMinimum, kMaximum})) {
      for (const int64_t number : {0, -1, 3}) cases.push_back({{row.op}, Cast(number, dtype)});
      if (row.op == kMaximum) cases.push_back({{row.op}, Cast(int64_t{1}, dtype), 0});
    }
  }
  return cases;
}

Elements EmitAll(const std::vector<Case>& cases, const Elements& inputs) {
  Elements results;
  for (const Case& one : cases) {
    const Element constant = ConstantElement(inputs[0].value().builder(), inputs[0].dtype,
                                             one.constant.value_or(Scalar()));
    results.push_back(EmitElementOp(one.node.op.element_op(), one.node.attributes,
                                    one.Arrange<Element>({inputs[0], inputs[1]}, constant)));
  }
  return results;
}

// Complex results may be 4 epsilon of their magnitude off, and halves one last place.
bool IsClose(const Scalar& found, const Scalar& expected, Op op, const Column& operand, int64_t i) {
  const DType part = RealPart(operand.dtype);
  if (IsHalf(part)) {
    const double allowance =
        op == kGelu ? FormatOf(DType::kF32).epsilon() * std::abs(ToDouble(operand[i])) : 0;
    return UlpError(ToDouble(found), ToDouble(expected), part, allowance) <= 1;
  }
  const auto x = std::get<ComplexNumber>(Cast(found, DType::kC128));
  const auto y = std::get<ComplexNumber>(Cast(expected, DType::kC128));
  return std::abs(x - y) <= 4 * FormatOf(part).epsilon() * std::abs(y);
}

void ExpectInterpreted(const Case& one, const std::vector<Column>& inputs, const Column& found,
                       const Column& alone, const std::string& cpu) {
  const DType dtype = inputs[0].dtype;
  Node node = one.node;
  node.type.dtype = found.dtype;
  for (int64_t i = 0; i < found.size(); ++i) {
    const Scalar expected = EvaluateElement(
        node, one.Arrange<Scalar>({inputs[0][i], inputs[1][i]}, one.constant.value_or(Scalar())));
    const bool right =
        Same(found[i], expected) ||
        (IsApproximate(node.op, dtype) && IsClose(found[i], expected, node.op, inputs[0], i));
    ASSERT_TRUE(right && Same(found[i], alone[i]))
        << Name(node.op) << ToString(node.attributes) << " of " << ToString(inputs[0][i], dtype)
        << " and " << ToString(one.constant.value_or(inputs[1][i]), dtype) << " on " << cpu
        << " gives " << ToString(found[i], found.dtype) << " in a vector and "
        << ToString(alone[i], found.dtype) << " alone; expected "
        << ToString(expected, found.dtype);
  }
}

class ElementwiseTest : public testing::TestWithParam<DType> {
 protected:
  const std::vector<Case> cases_ = Cases(GetParam());
};

TEST_P(ElementwiseTest, AgreesWithTheInterpreterInAnyLane) {
  const std::vector<Column> inputs = Operands(GetParam());
  const auto emit = [&](const Elements& x) { return EmitAll(cases_, x); };
  for (const Target& target : RunnableTargets()) {
    const std::vector<Column> found = Apply(target, VectorLanes(target), inputs, emit);
    const std::vector<Column> alone = Apply(target, 1, inputs, emit);
    for (size_t i = 0; i < cases_.size(); ++i) {
      ExpectInterpreted(cases_[i], inputs, found[i], alone[i], target.cpu);
    }
  }
}

TEST_P(ElementwiseTest, LinksForAvx512WithNoOutsideSymbol) {
  const Target target = ValueOrThrow(FindTarget("x86-64-v4"));
  for (const int lanes : {1, VectorLanes(target)}) {
    loops::Builder builder(target);
    std::vector<Column> columns = {{GetParam()}, {GetParam()}};
    EmitLoop(builder, lanes, columns, [&](const Elements& x) { return EmitAll(cases_, x); });
    EXPECT_EQ(GenerateCode({std::move(builder).Finish()}, target, 1).status(), absl::OkStatus());
  }
}

INSTANTIATE_TEST_SUITE_P(Maths, ElementwiseTest, testing::ValuesIn([] {
                           std::vector<DType> dtypes(kDTypes.size());
                           std::ranges::transform(kDTypes, dtypes.begin(), &DTypeInfo::dtype);
                           return dtypes;
                         }()),
                         [](const auto& info) { return std::string(Name(info.param)); });

TEST(MixedLanesTest, AScalarOperandActsAsTheSameInEveryLane) {
  for (const DType dtype : {DType::kI32, DType::kBF16, DType::kF32, DType::kC64}) {
    const std::vector<Column> vectors = Operands(dtype);
    Column scalar = {dtype};
    Column repeated = {dtype};
    scalar.Append(int64_t{3});
    while (repeated.size() < vectors[0].size()) repeated.Append(scalar[0]);
    const auto emit = [&](const Elements& x) {
      Elements results;
      for (const ElementOp op : {kAdd, kMul, kDiv, kPow, kMaximum, kEq}) {
        if (!Accepts(op, dtype)) continue;
        results.push_back(EmitElementOp(op, {}, {x[0], x[1]}));
        results.push_back(EmitElementOp(op, {}, {x[1], x[0]}));
      }
      return results;
    };
    const Target& target = RunnableTargets().front();
    const std::vector<Column> mixed = Apply(target, 4, {vectors[0], scalar}, emit);
    const std::vector<Column> plain = Apply(target, 4, {vectors[0], repeated}, emit);
    for (size_t i = 0; i < mixed.size(); ++i)
      EXPECT_TRUE(Same(mixed[i], plain[i])) << Name(dtype) << " " << i;
  }
}

}  // namespace
}  // namespace smelt
