#include "compiler/compile.h"

namespace smelt {

absl::StatusOr<Plan> Compile(const Graph&, const CompileOptions&) {
  return absl::UnimplementedError("graphs cannot be compiled yet");
}

absl::StatusOr<std::string> CompileToText(const Graph&, const CompileOptions&, CompileStage) {
  return absl::UnimplementedError("graphs cannot be compiled yet");
}

}  // namespace smelt
