#ifndef SMELT_TESTS_COMPILER_PROPERTIES_EXPECT_RIGHT_H_
#define SMELT_TESTS_COMPILER_PROPERTIES_EXPECT_RIGHT_H_

#include <memory>

#include "ir/graph.h"
#include "runtime/context.h"

namespace smelt {

// Compares the graph's program with the interpreter, on random inputs. Every buffer starts at a
// guard page, and then ends at one.
void ExpectRight(const Graph& graph, const std::shared_ptr<const Program>& program,
                 const SymbolValues& symbols = {});

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_PROPERTIES_EXPECT_RIGHT_H_
