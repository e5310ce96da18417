// smelt_explain and smelt_profile.

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "smelt/smelt.h"

namespace smelt {
namespace {

using ::testing::HasSubstr;

class ReportApi : public testing::Test {
 protected:
  void SetUp() override {
    const std::string text =
        R"({"smelt": 1, "outputs": ["y"], "inputs": [{"name": "x", "dtype": "f32", "shape": ["n"]}],
      "nodes": [{"name": "y", "op": "exp", "inputs": ["x"]}]})";
    ASSERT_EQ(smelt_graph_load_memory(text.data(), text.size(), nullptr, &graph), nullptr);
  }
  void TearDown() override {
    smelt_report_free(report);
    smelt_graph_free(graph);
  }

  smelt_graph* graph = nullptr;
  smelt_report* report = nullptr;
  std::vector<float> x = std::vector<float>(100);
  int64_t size = 100;
  smelt_tensor input = {sizeof(input), nullptr, x.data(), SMELT_F32, 1, &size};
};

TEST_F(ReportApi, ExplainingNeedsNoInputs) {
  ASSERT_EQ(smelt_explain(graph, nullptr, nullptr, 0, nullptr, &report), nullptr);
  EXPECT_THAT(smelt_report_text(report, SMELT_REPORT_TEXT), HasSubstr("kernel 0: y\n"));
  EXPECT_THAT(smelt_report_text(report, SMELT_REPORT_JSON), HasSubstr(R"("bytes_moved": null)"));
  EXPECT_EQ(smelt_report_text(report, SMELT_REPORT_PAGE), nullptr);
}

TEST_F(ReportApi, AProfileCallsNodesByTheirLabels) {
  const smelt_label label = {"y", "<line 7>"};
  const smelt_report_options options = {sizeof(options), "mine", &label, 1, 0.01};
  ASSERT_EQ(smelt_profile(graph, nullptr, &input, 1, &options, &report), nullptr);
  EXPECT_THAT(smelt_report_text(report, SMELT_REPORT_TEXT), HasSubstr("graph: mine at n=100"));
  EXPECT_THAT(smelt_report_text(report, SMELT_REPORT_JSON), HasSubstr(R"("bytes_moved": 800)"));
  EXPECT_THAT(smelt_report_text(report, SMELT_REPORT_HTML), HasSubstr("&lt;line 7&gt;"));
}

TEST_F(ReportApi, AProfileMakesUpInputsForEachSizeOfASweep) {
  const std::vector<int64_t> sizes = {10, 30};
  const smelt_report_options options = {.struct_size = sizeof(options),
                                        .seconds = 0.01,
                                        .swept = "n",
                                        .sweep_values = sizes.data(),
                                        .sweep_count = sizes.size(),
                                        .trace = 1};
  ASSERT_EQ(smelt_profile(graph, nullptr, nullptr, 0, &options, &report), nullptr);
  EXPECT_THAT(smelt_report_text(report, SMELT_REPORT_JSON), HasSubstr(R"("bytes_moved": 240)"));
  EXPECT_THAT(smelt_report_text(report, SMELT_REPORT_TRACE), HasSubstr("traceEvents"));
  smelt_status* status = smelt_report_check_slowdown(report, 0.1);
  EXPECT_THAT(smelt_status_message(status), HasSubstr("no baseline"));
  smelt_status_free(status);
}

TEST_F(ReportApi, AProfileNamesTheSizeThatItLacks) {
  smelt_status* status = smelt_profile(graph, nullptr, nullptr, 0, nullptr, &report);
  EXPECT_STREQ(smelt_status_message(status), "no size is known for n");
  smelt_status_free(status);
}

TEST_F(ReportApi, EmitsALevelOfTheCompiler) {
  ASSERT_EQ(smelt_emit(graph, nullptr, SMELT_LEVEL_GRAPH, &report), nullptr);
  EXPECT_THAT(smelt_report_text(report, SMELT_REPORT_TEXT), HasSubstr("%0 = input : f32[n]"));
  EXPECT_EQ(smelt_report_program(report), nullptr);
}

TEST_F(ReportApi, AProfileNeedsTheData) {
  input.data = nullptr;
  smelt_status* status = smelt_profile(graph, nullptr, &input, 1, nullptr, &report);
  EXPECT_EQ(smelt_status_code(status), SMELT_INVALID_ARGUMENT);
  EXPECT_EQ(report, nullptr);
  smelt_status_free(status);
}

}  // namespace
}  // namespace smelt
