// Compiles code on elements into a loop over arrays, and runs it.

#ifndef SMELT_TESTS_COMPILER_MATHS_HARNESS_H_
#define SMELT_TESTS_COMPILER_MATHS_HARNESS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/maths/element.h"
#include "compiler/target.h"
#include "gtest/gtest.h"
#include "tests/compiler/runner/runner.h"

namespace smelt {

// Elements as memory holds them.
struct Column {
  DType dtype;
  std::vector<std::byte> bytes;

  int64_t size() const { return static_cast<int64_t>(bytes.size()) / ByteSize(dtype); }
  Scalar operator[](int64_t i) const { return LoadScalar(dtype, &bytes[i * ByteSize(dtype)]); }
  void Append(const Scalar& value);
};

// NaN and, of either sign, zero, infinity, the ends of the range and the numbers around 1.
std::vector<double> SpecialValues(DType dtype);

// RunnableTargets and, on a CPU without AVX-512, a stand-in that takes the formulas meant for it.
const std::vector<Target>& Targets();

using Elements = std::vector<Element>;
using Emitter = absl::FunctionRef<Elements(const Elements&)>;

// Applies `emit` to columns of one size, `lanes` elements at a time. An input of one element is
// loaded as a scalar instead.
std::vector<Column> Apply(const Target& target, int lanes, const std::vector<Column>& inputs,
                          Emitter emit);

// Apply's two steps. The first adds a column for each result, and the second fills them.
void EmitLoop(loops::Builder& builder, int lanes, std::vector<Column>& columns, Emitter emit);
void Execute(const CompiledFunction& function, int lanes, int64_t size,
             std::vector<Column>& columns);

// A register of f32, and so two of f64.
inline int VectorLanes(const Target& target) { return target.machine.vector_bytes / 4; }

// Equal bits, except that all NaNs are alike.
bool Same(const Scalar& a, const Scalar& b);
testing::AssertionResult Same(const Column& found, const Column& expected);

// The distance in units of the last place that `exact` has in the float dtype, after taking off
// `allowance`. It is infinite if a NaN, an infinity or the sign of a zero is wrong.
double UlpError(double found, long double exact, DType dtype, long double allowance = 0);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_MATHS_HARNESS_H_
