// The hard arguments of casts, complex arithmetic, remainders and exponentials.

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <vector>

#include "compiler/maths/elementwise.h"
#include "compiler/maths/exponential.h"
#include "compiler/maths/float_bits.h"
#include "gtest/gtest.h"
#include "tests/compiler/maths/harness.h"

namespace smelt {
namespace {

using maths::FormatOf;
using maths::kInfinity;
using maths::kNan;
using ComplexNumber = std::complex<double>;

void ExpectCast(const Column& from, DType to) {
  Column expected = {to};
  for (int64_t i = 0; i < from.size(); ++i) expected.Append(from[i]);
  for (const Target& target : RunnableTargets()) {
    const Column found = Apply(target, VectorLanes(target), {from}, [&](const Elements& x) {
      return Elements{CastElement(x[0], to)};
    })[0];
    EXPECT_TRUE(Same(found, expected)) << "from " << Name(from.dtype) << " on " << target.cpu;
  }
}

template <typename Bits>
Column FromBits(DType dtype, const std::vector<Bits>& bits) {
  Column column = {dtype, std::vector<std::byte>(bits.size() * sizeof(Bits))};
  std::memcpy(column.bytes.data(), bits.data(), column.bytes.size());
  return column;
}

Column EveryValue(DType half) {
  std::vector<uint16_t> bits(1 << 16);
  std::iota(bits.begin(), bits.end(), 0);
  return FromBits(half, bits);
}

TEST(HalfTest, EveryValueWidensAndComesBack) {
  for (const DType half : {DType::kF16, DType::kBF16}) {
    ExpectCast(EveryValue(half), DType::kF32);
    ExpectCast(EveryValue(half), half);
  }
}

TEST(HalfTest, FloatsRoundOnceAtAndBesideTies) {
  for (const DType half : {DType::kF16, DType::kBF16}) {
    const Column halves = EveryValue(half);
    for (const DType wide : {DType::kF32, DType::kF64}) {
      Column ties = {wide};
      const auto add_around = [&](double tie) {
        for (const int step : {-1, 0, 1}) ties.Append(tie * (1 + step * FormatOf(wide).epsilon()));
      };
      add_around(std::ldexp(2 - FormatOf(half).epsilon() / 2, FormatOf(half).bias));
      for (int64_t i = 0; i + 1 < halves.size(); i += 7) {
        add_around((ToDouble(halves[i]) + ToDouble(halves[i + 1])) / 2);
      }
      ExpectCast(ties, half);
    }
  }
}

TEST(HalfTest, NoNanRoundsToANumber) {
  const Column nans =
      FromBits<uint32_t>(DType::kF32, {0x7f800001, 0x7fffffff, 0xffffffff, 0xff808000});
  ExpectCast(nans, DType::kF16);
  ExpectCast(nans, DType::kBF16);
}

TEST(CastTest, IntegersRoundOnceAtAndBesideTies) {
  for (const DType to : {DType::kF16, DType::kBF16, DType::kF32, DType::kF64}) {
    for (const DType from : {DType::kI32, DType::kU32, DType::kI64, DType::kU64}) {
      Column ties = {from};
      const int digits = FormatOf(to).fraction_bits + 1;
      for (int shift = 0; shift + digits < 64; ++shift) {
        for (const int last : {1, 3}) {
          const uint64_t tie = ((uint64_t{1} << digits) + last) << shift;
          for (const uint64_t near : {tie - 1, tie, tie + 1, ~tie, -tie}) ties.Append(near);
        }
      }
      ExpectCast(ties, to);
    }
  }
}

TEST(CastTest, FloatsSaturateAtEachIntegersEnds) {
  for (const DType from : {DType::kF32, DType::kF64}) {
    Column ends = {from};
    for (const int bits : {7, 8, 15, 16, 31, 32, 63, 64}) {
      for (const double end : {std::ldexp(1.0, bits), -std::ldexp(1.0, bits)}) {
        for (const double step : {0.0, 0.5, 1.0, end * FormatOf(from).epsilon() / 2}) {
          ends.Append(end - step);
          ends.Append(end + 2 * step);
        }
      }
    }
    for (const DTypeInfo& to : kDTypes) {
      if (IsInteger(to.dtype)) ExpectCast(ends, to.dtype);
    }
  }
}

void ExpectComplex(ElementOp op, DType dtype, const std::vector<ComplexNumber>& operands,
                   ComplexNumber expected) {
  std::vector<Column> inputs(operands.size(), {dtype});
  for (size_t i = 0; i < operands.size(); ++i) inputs[i].Append(operands[i]);
  for (const Target& target : Targets()) {
    const Column result = Apply(target, 1, inputs, [&](const Elements& x) {
      return Elements{EmitElementOp(op, {}, x)};
    })[0];
    const auto found = std::get<ComplexNumber>(Cast(result[0], DType::kC128));
    const DType part = RealPart(dtype);
    EXPECT_LE(std::max(UlpError(found.real(), expected.real(), part),
                       UlpError(found.imag(), expected.imag(), part)),
              4)
        << Name(op) << operands[0] << " gives " << found << " on " << target.cpu;
  }
}

TEST(ComplexTest, NothingOverflowsOrUnderflowsOnTheWay) {
  for (const DType dtype : {DType::kC64, DType::kC128}) {
    const maths::FloatFormat format = FormatOf(RealPart(dtype));
    for (const int exponent : {format.bias - 2, 1 - format.bias - format.fraction_bits}) {
      const double unit = std::ldexp(1.0, exponent);
      ExpectComplex(ElementOp::kAbs, dtype, {{3 * unit, -4 * unit}}, 5 * unit);
      ExpectComplex(ElementOp::kDiv, dtype, {{7 * unit, unit}, {3 * unit, 4 * unit}}, {1, -1});
    }
  }
  ExpectComplex(ElementOp::kExp, DType::kC64, {{89, 0.75}}, std::exp(ComplexNumber(89, 0.75)));
}

TEST(ComplexTest, InfinitiesAndNanAreAsInC) {
  constexpr DType kC64 = DType::kC64;
  ExpectComplex(ElementOp::kAbs, kC64, {{kNan, -kInfinity}}, kInfinity);
  ExpectComplex(ElementOp::kAbs, kC64, {{1, kNan}}, kNan);
  ExpectComplex(ElementOp::kDiv, kC64, {{1, -2}, {0, 0}}, {kInfinity, -kInfinity});
  ExpectComplex(ElementOp::kDiv, kC64, {{1, 2}, {kInfinity, 1}}, {0, 0});
  ExpectComplex(ElementOp::kExp, kC64, {{kInfinity, 0}}, {kInfinity, 0});
  ExpectComplex(ElementOp::kExp, kC64, {{-kInfinity, kInfinity}}, {0, 0});
  ExpectComplex(ElementOp::kExp, kC64, {{kNan, 0}}, {kNan, 0});
  ExpectComplex(ElementOp::kExp, kC64, {{1, kInfinity}}, {kNan, kNan});
}

// The rounded quotient is one too large just below a multiple, and of no use once it is huge.
TEST(RemainderTest, IsExactAtAndBesideMultiples) {
  const auto check = [](DType dtype, auto zero) {
    using Float = decltype(zero);
    using Limits = std::numeric_limits<Float>;
    Column x = {dtype};
    Column y = {dtype};
    Column expected = {dtype};
    for (const Float divisor : {Float(0.1), Float(-6.2831853), Float(3), 7 * Limits::denorm_min(),
                                Limits::max() / 1000}) {
      for (int64_t times = 1; times < int64_t{1} << 60; times += (times + 9) / 10) {
        const auto multiple = static_cast<Float>(static_cast<double>(times) * divisor);
        for (const Float own :
             {multiple, -std::nextafter(multiple, zero), std::nextafter(multiple, 2 * multiple)}) {
          x.Append(double{own});
          y.Append(double{divisor});
          expected.Append(double{std::fmod(own, divisor)});
        }
      }
    }
    for (const Target& target : RunnableTargets()) {
      const Column found = Apply(target, VectorLanes(target), {x, y}, [](const Elements& operands) {
        return Elements{EmitElementOp(ElementOp::kFmod, {}, operands)};
      })[0];
      EXPECT_TRUE(Same(found, expected)) << Name(dtype) << " on " << target.cpu;
    }
  };
  check(DType::kF32, 0.0F);
  check(DType::kF64, 0.0);
}

TEST(ExponentialTest, ResultsOfZeroNeverUnderflow) {
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    Column masked = {dtype};
    for (const double x : {-kInfinity, -1e30, -1e4}) masked.Append(x);
    for (const Target& target : Targets()) {
      loops::Builder builder(target);
      std::vector<Column> columns = {masked};
      EmitLoop(builder, 1, columns, [](const Elements& x) {
        return Elements{EmitElementOp(ElementOp::kExp, {}, x),
                        EmitElementOp(ElementOp::kSigmoid, {}, x),
                        {x[0].dtype, {maths::ExpWithoutOverflow(x[0].value())}},
                        {x[0].dtype, {maths::ExpOfNonPositive(x[0].value())}}};
      });
      const CompiledFunction function(std::move(builder));
      std::feclearexcept(FE_ALL_EXCEPT);
      Execute(function, 1, masked.size(), columns);
      // An underflow takes many CPUs a hundred cycles or more.
      EXPECT_EQ(std::fetestexcept(FE_UNDERFLOW), 0) << Name(dtype) << " on " << target.cpu;
    }
  }
}

}  // namespace
}  // namespace smelt
