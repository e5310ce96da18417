#include <gtest/gtest.h>

#include <string>

#include "compiler/compile_stream.h"
#include "runtime/files/input_file.h"
#include "runtime/stream/saved_state.h"
#include "tests/frontends/onnx/text/model_text.h"

namespace smelt {
namespace {

absl::StatusOr<StreamSummary> RestoreSumOfHalves(const std::string& dtype) {
  const std::string model = "x = " + dtype + "[rows]; s = Sum(x, x, x); y = ReduceSum(s)";
  const auto stream = CompileStream(Import(ParseModel(13, model)).value(), "rows").value();
  const InputFile file =
      InputFile::Open(SMELT_SOURCE_DIR "/tests/api/data/sum_of_halves.v1.state").value();
  return RestoreSummary(*stream, file.bytes);
}

TEST(OnnxStreams, AStateOfVersion1OpensThoughTheImportHasBeenCorrected) {
  const StreamSummary summary = RestoreSumOfHalves("f16").value();
  EXPECT_EQ(summary.sizes, std::vector<int64_t>{2});
  EXPECT_EQ(ToDouble(summary.parts.at(0).Get(0)), 9);
  EXPECT_EQ(RestoreSumOfHalves("f32").status().code(), absl::StatusCode::kInvalidArgument);
}

}  // namespace
}  // namespace smelt
