#include "tests/compiler/maths/harness.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "compiler/jit/jit.h"
#include "compiler/maths/float_bits.h"
#include "runtime/code_image.h"
#include "runtime/cpu_features.h"

namespace smelt {
namespace {

using loops::Value;

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Checked(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Where a part lies, of `lanes` elements from `first` on.
Value Offset(Value first, int lanes, DType dtype, int part) {
  if (!IsComplex(dtype)) return first * ByteSize(dtype);
  std::vector<int64_t> lane(lanes);
  std::iota(lane.begin(), lane.end(), 0);
  const Value index = first + first.builder().Lanes(DType::kI64, lane);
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

// Runs `function` on the columns, which are padded to whole vectors meanwhile.
void Execute(const loops::Function& function, const Target& target, int lanes, int64_t size,
             std::vector<Column>& columns) {
  Check(loops::Verify(function));
  const MachineCode code = Checked(GenerateCode({function}, target, 1));
  const CodeImage image = Checked(CodeImage::Map(code.image));
  std::vector<std::byte*> buffers;
  for (Column& column : columns) {
    column.bytes.resize((size + lanes) * ByteSize(column.dtype));
    buffers.push_back(column.bytes.data());
  }
  image.function(code.entries[0])(buffers.data(), nullptr, 0, size, nullptr);
  for (Column& column : columns) column.bytes.resize(size * ByteSize(column.dtype));
}

}  // namespace

void Column::Append(const Scalar& value) {
  bytes.resize(bytes.size() + ByteSize(dtype));
  StoreScalar(value, dtype, &bytes[bytes.size() - ByteSize(dtype)]);
}

const std::vector<Target>& Targets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> runnable;
    for (const char* cpu : {"", "x86-64-v3", "x86-64-v2"}) {
      const Target target = Checked(FindTarget(cpu));
      if (std::ranges::all_of(target.features, HostHasFeature)) runnable.push_back(target);
    }
    return runnable;
  }();
  return targets;
}

std::vector<Column> Apply(const Target& target, int lanes, std::vector<Column> inputs,
                          Emitter emit) {
  int64_t size = 0;
  for (const Column& input : inputs) size = std::max(size, input.size());
  const int input_count = static_cast<int>(inputs.size());
  std::vector<Column> columns = std::move(inputs);
  loops::Builder builder(target);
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
  Execute(std::move(builder).Finish(), target, lanes, size, columns);
  columns.erase(columns.begin(), columns.begin() + input_count);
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
