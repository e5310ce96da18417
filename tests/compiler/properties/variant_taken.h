#ifndef SMELT_TESTS_COMPILER_PROPERTIES_VARIANT_TAKEN_H_
#define SMELT_TESTS_COMPILER_PROPERTIES_VARIANT_TAKEN_H_

#include <gtest/gtest.h>

#include "runtime/program.h"
#include "runtime/run/sized_plan.h"

namespace smelt {

// The one of the program's first kernel that a run on these inputs takes.
inline const Variant& VariantTaken(const Program& program, absl::Span<const TensorView> inputs) {
  SymbolValues symbols;
  EXPECT_EQ(symbols.Bind(program.signature(), inputs), absl::OkStatus());
  return *ChooseVariant(program.plan().calls.front(), symbols).value();
}

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_PROPERTIES_VARIANT_TAKEN_H_
