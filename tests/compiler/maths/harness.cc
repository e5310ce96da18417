#include "tests/compiler/maths/harness.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include "compiler/maths/float_bits.h"

namespace smelt {
namespace {

using loops::Value;

// Where a part lies, of `lanes` elements from `first` on.
Value Offset(Value first, int lanes, DType dtype, int part) {
  if (!IsComplex(dtype)) return first * ByteSize(dtype);
  const Value index = first + LaneNumbers(first.builder(), lanes);
  return index * ByteSize(dtype) + part * ByteSize(RealPart(dtype));
}

Element Load(int buffer, Value first, int lanes, DType dtype) {
  Element element = {dtype, {}};
  for (int part = 0; part < (IsComplex(dtype) ? 2 : 1); ++part) {
    const Value offset = Offset(first, lanes, dtype, part);
    element.parts.push_back(
        FromMemory(first.builder().Load({MemoryType(dtype), lanes}, buffer, offset), dtype));
  }
  return element;
}

void Store(int buffer, Value first, int lanes, const Element& element) {
  for (int part = 0; part < element.parts.size(); ++part) {
    first.builder().Store(buffer, Offset(first, lanes, element.dtype, part),
                          Splat(ToMemory(element.parts[part], element.dtype), lanes));
  }
}

}  // namespace

void Column::Append(const Scalar& value) {
  bytes.resize(bytes.size() + ByteSize(dtype));
  StoreScalar(value, dtype, &bytes[bytes.size() - ByteSize(dtype)]);
}

std::vector<double> SpecialValues(DType dtype) {
  const maths::FloatFormat format = maths::FormatOf(dtype);
  const double epsilon = format.epsilon();
  std::vector<double> values = {maths::kNan};
  for (const double x : {0.0, format.smallest_normal() * epsilon, format.smallest_normal(), epsilon,
                         0.5, 1 - epsilon / 2, 1.0, 1 + epsilon, 2.0, 2.5, 3.0, 1 / epsilon + 1,
                         2 / epsilon, std::ldexp(2 - epsilon, format.bias), maths::kInfinity}) {
    values.insert(values.end(), {x, -x});
  }
  return values;
}

const std::vector<Target>& Targets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> all = RunnableTargets();
    if (Target stand_in = all.front(); stand_in.has_fma && !stand_in.has_scale) {
      stand_in.cpu = "x86-64-v4";
      stand_in.has_scale = true;
      all.push_back(stand_in);
    }
    return all;
  }();
  return targets;
}

void EmitLoop(loops::Builder& builder, int lanes, std::vector<Column>& columns, Emitter emit) {
  const int input_count = static_cast<int>(columns.size());
  builder.For(builder.FirstUnit(), builder.EndUnit(), builder.Index(lanes), [&](Value first) {
    Elements operands;
    for (int i = 0; i < input_count; ++i) {
      operands.push_back(columns[i].size() == 1 ? Load(i, builder.Index(0), 1, columns[i].dtype)
                                                : Load(i, first, lanes, columns[i].dtype));
    }
    for (const Element& result : emit(operands)) {
      Store(static_cast<int>(columns.size()), first, lanes, result);
      columns.push_back({result.dtype, {}});
    }
  });
}

void Execute(const CompiledFunction& function, int lanes, int64_t size,
             std::vector<Column>& columns) {
  std::vector<void*> buffers;
  for (Column& column : columns) {
    column.bytes.resize((size + lanes) * ByteSize(column.dtype));
    buffers.push_back(column.bytes.data());
  }
  function.Run(buffers, {}, size);
  for (Column& column : columns) column.bytes.resize(size * ByteSize(column.dtype));
}

std::vector<Column> Apply(const Target& target, int lanes, const std::vector<Column>& inputs,
                          Emitter emit) {
  std::vector<Column> columns = inputs;
  loops::Builder builder(target);
  EmitLoop(builder, lanes, columns, emit);
  Execute(CompiledFunction(std::move(builder)), lanes, inputs.front().size(), columns);
  columns.erase(columns.begin(), columns.begin() + std::ssize(inputs));
  return columns;
}

bool Same(const Scalar& a, const Scalar& b) {
  const auto same = [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  if (const auto* x = std::get_if<double>(&a)) return same(*x, std::get<double>(b));
  if (const auto* x = std::get_if<std::complex<double>>(&a)) {
    const auto y = std::get<std::complex<double>>(b);
    return same(x->real(), y.real()) && same(x->imag(), y.imag());
  }
  return a == b;
}

testing::AssertionResult Same(const Column& found, const Column& expected) {
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (Same(found[i], expected[i])) continue;
    return testing::AssertionFailure()
           << Name(found.dtype) << " element " << i << " is " << ToString(found[i], found.dtype)
           << "; expected " << ToString(expected[i], found.dtype);
  }
  return testing::AssertionSuccess();
}

double UlpError(double found, long double exact, DType dtype, long double allowance) {
  if (std::isnan(exact) || std::isnan(found) || std::isinf(exact) ||
      (exact == 0 && allowance == 0)) {
    return Same(found, static_cast<double>(exact)) ? 0 : maths::kInfinity;
  }
  if (allowance == 0 && std::signbit(found) != std::signbit(exact)) return maths::kInfinity;
  // Infinity counts as the float after the largest.
  const maths::FloatFormat format = maths::FormatOf(dtype);
  const long double overflow = std::ldexp(1.0L, format.bias + 1);
  const auto capped = [&](long double x) { return std::clamp(x, -overflow, overflow); };
  const long double distance = std::abs(capped(found) - capped(exact)) - allowance;
  const int exponent = std::clamp(std::ilogb(exact), 1 - format.bias, format.bias);
  return static_cast<double>(std::ldexp(std::max(distance, 0.0L), format.fraction_bits - exponent));
}

}  // namespace smelt
