#include "gtest/gtest.h"
#include "tests/frontends/onnx/text/meanings.h"
#include "tests/frontends/onnx/text/model_text.h"

namespace smelt {
namespace {

TEST(OnnxOperators, FollowTheirOwnVersion) {
  for (const auto& [opset, model, results] : kMeanings)
    EXPECT_EQ(Results(Import(ParseModel(opset, model))), results)
        << "opset " << opset << ": " << model;
}

}  // namespace
}  // namespace smelt
