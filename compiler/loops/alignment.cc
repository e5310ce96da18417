#include "compiler/loops/alignment.h"

#include <algorithm>
#include <numeric>

namespace smelt::loops {

std::vector<int> KnownFactors(const Function& function, int most) {
  std::vector<int> factors;
  for (const Instruction& in : function) {
    const auto of = [&](size_t operand) { return factors[in.operands[operand]]; };
    const auto factor = [&] {
      if (in.type != Type{DType::kI64}) return 1;
      if (in.opcode == Opcode::kConstant)
        return std::gcd(static_cast<int>(in.immediates.front() % most), most);
      if (in.opcode == Opcode::kAdd || in.opcode == Opcode::kSub) return std::min(of(0), of(1));
      return in.opcode == Opcode::kMul ? std::min(of(0) * of(1), most) : 1;
    };
    factors.push_back(factor());
  }
  return factors;
}

}  // namespace smelt::loops
