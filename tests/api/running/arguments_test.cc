// What a run takes, and what it refuses.

#include "tests/api/centre.h"

namespace smelt {
namespace {

class Arguments : public testing::Test {
 protected:
  const Program program = Program::Load(CentreFile());
  Context context{program};
  Centre centre{2};
  const Tensor y{"y", centre.y.data(), {2, 4}};
  const Tensor mean{"mean", centre.mean.data(), {4}};
};

TEST_F(Arguments, PortsDescribeTheGraph) {
  ASSERT_TRUE(IsOk(program.status()));
  EXPECT_EQ(program.input_count(), 1);
  EXPECT_EQ(program.output_count(), 2);
  const smelt_port x = program.input(0);
  EXPECT_STREQ(x.name, "x");
  EXPECT_EQ(x.dtype, SMELT_F32);
  ASSERT_EQ(x.rank, 2);
  EXPECT_EQ(x.dims[0].size, -1);
  EXPECT_STREQ(x.dims[0].symbol, "rows");
  EXPECT_EQ(x.dims[1].size, 4);
  EXPECT_EQ(x.dims[1].symbol, nullptr);
  EXPECT_STREQ(program.output(1).name, "mean");
  EXPECT_EQ(program.output(2).name, nullptr);
}

TEST_F(Arguments, OneProgramServesEverySize) {
  for (const int64_t rows : {2, 4096, 0, 6, 2}) EXPECT_TRUE(RunsRight(context, rows)) << rows;
}

TEST_F(Arguments, GoByNameInAnyOrder) {
  ASSERT_TRUE(IsOk(context.Run({{"x", centre.x.data(), {2, 4}}}, {mean, y})));
  EXPECT_TRUE(centre.IsRight());
}

TEST_F(Arguments, MayHaveAnyStrides) {
  const std::array<float, 2> column = {3, 1};
  ASSERT_TRUE(IsOk(context.Run({{&column[1], {2, 4}, {-4, 0}}}, {y, mean})));
  EXPECT_TRUE(centre.IsRight());
}

TEST_F(Arguments, ARunSeesWhatHasChangedSinceTheLast) {
  const std::array<float, 3> column = {5, 3, 1};
  const auto first_mean = [&](const float* x, int64_t stride) {
    EXPECT_TRUE(IsOk(context.Run({{x, {2, 4}, {stride, 0}}}, {y, mean})));
    return centre.mean.front();
  };
  EXPECT_EQ(first_mean(column.data(), 4), 4);
  EXPECT_EQ(first_mean(&column[1], 4), 2);
  EXPECT_EQ(first_mean(&column[1], -4), 4);
  const int32_t integer = 0;
  EXPECT_TRUE(Fails(context.Run({{&integer, {2, 4}, {-4, 0}}}, {y, mean}), SMELT_INVALID_ARGUMENT,
                    "found i32[2,4]"));
}

TEST_F(Arguments, OutputShapesNeedNoData) {
  Shape shape;
  ASSERT_TRUE(IsOk(context.OutputShape({{nullptr, SMELT_F32, nullptr, {7, 4}}}, 0, shape)));
  EXPECT_EQ(std::vector(shape.begin(), shape.end()), (std::vector<int64_t>{7, 4}));
  EXPECT_TRUE(
      Fails(context.OutputShape({centre.Input()}, 2, shape), SMELT_INVALID_ARGUMENT, "below 2"));
}

TEST_F(Arguments, MistakesAreNamedAndLeaveTheContextUsable) {
  const float* x = centre.x.data();
  const double* wide = nullptr;
  const std::vector<std::pair<Status, std::string>> cases = {
      {context.Run({}, {y, mean}), R"(centre.v1.smelt: input "x" (f32[rows,4]) is missing)"},
      {context.Run({centre.Input()}, {y}), R"(output "mean" (f32[4]) is missing)"},
      {context.Run({centre.Input(), centre.Input()}, {y, mean}), "expected 1 inputs, found 2"},
      {context.Run({centre.Input()}, {y, y}), R"(output "y": it is given twice)"},
      {context.Run({{"X", x, {2, 4}}}, {y, mean}), R"(no input "X"; did you mean "x"?)"},
      {context.Run({{x, {2, 3}}}, {y, mean}), "expected f32[rows,4], found f32[2,3]"},
      {context.Run({{wide, {2, 4}}}, {y, mean}), "found f64[2,4]"},
      {context.Run({{x, {-2, 4}}}, {y, mean}), "negative size"},
      {context.Run({{x, {2, 4}, {4}}}, {y, mean}), "a stride for each size"},
      {context.Run({{x, std::vector<int64_t>(40, 1)}}, {y, mean}), "a rank from 0 to 32"},
      {context.Run({{"x", 99, x, {2, 4}}}, {y, mean}), "expected a dtype"},
      {context.Run({{"x", SMELT_F32, nullptr, {2, 4}}}, {y, mean}), "null pointer"},
      {context.Run({{centre.y.data(), {2, 4}}}, {y, mean}), "overlaps"},
  };
  for (const auto& [status, part] : cases) EXPECT_TRUE(Fails(status, SMELT_INVALID_ARGUMENT, part));
  EXPECT_TRUE(RunsRight(context));
}

TEST_F(Arguments, NullHandlesAreErrors) {
  smelt_context* made = context.get();
  EXPECT_TRUE(Fails(Status(smelt_context_create(nullptr, nullptr, &made)), SMELT_INVALID_ARGUMENT,
                    "`program` is null"));
  EXPECT_EQ(made, nullptr);
  EXPECT_FALSE(Status(smelt_context_create(program.get(), nullptr, nullptr)).ok());
  EXPECT_FALSE(Status(smelt_context_run(nullptr, nullptr, 0, nullptr, 0, nullptr)).ok());
  EXPECT_FALSE(Status(smelt_context_run(context.get(), nullptr, 1, nullptr, 2, nullptr)).ok());
  EXPECT_FALSE(Program::Load(nullptr).ok());
  EXPECT_TRUE(
      Fails(Context(program, {.threads = -1}).status(), SMELT_INVALID_ARGUMENT, "found -1"));
}

TEST_F(Arguments, StructsMayComeFromOlderAndNewerHeaders) {
  struct Newer {
    smelt_tensor known;
    int64_t added = 0;
  };
  const Tensor x = centre.Input();
  std::array<Newer, 3> all = {{{x.c_tensor()}, {y.c_tensor()}, {mean.c_tensor()}}};
  for (Newer& tensor : all) tensor.known.struct_size = sizeof(Newer);
  smelt_run_options options = {.struct_size = sizeof(options)};
  const auto run = [&] {
    return Status(smelt_context_run(context.get(), &all[0].known, 1, &all[1].known, 2, &options));
  };
  ASSERT_TRUE(IsOk(run()));
  EXPECT_TRUE(centre.IsRight());

  options.struct_size = sizeof(void*);
  EXPECT_TRUE(Fails(run(), SMELT_INVALID_ARGUMENT, "must be sizeof(smelt_run_options)"));
  options.struct_size = sizeof(options);
  all[2].added = 1;
  EXPECT_TRUE(Fails(run(), SMELT_UNSUPPORTED, "does not have"));
  all[0].known.device.type = 2;
  EXPECT_TRUE(Fails(run(), SMELT_UNSUPPORTED, "device"));
  all[0].known.struct_size = 0;
  EXPECT_TRUE(Fails(run(), SMELT_INVALID_ARGUMENT, "must be sizeof(smelt_tensor)"));
}

TEST_F(Arguments, AConstOutputIsRefused) {
  EXPECT_TRUE(Fails(context.Run({centre.Input()}, {{std::as_const(centre.mean).data(), {4}}}),
                    SMELT_INVALID_ARGUMENT, "const"));
}

TEST_F(Arguments, TheCallerMaySupplyTheWorkspace) {
  Centre large(kManyRows);
  size_t bytes = 0;
  ASSERT_TRUE(IsOk(context.WorkspaceSize({large.Input()}, {}, bytes)));
  ASSERT_GT(bytes, 0);
  for (const size_t offset : {1, 64, 31}) {
    std::vector<char> memory(bytes + 128, '?');
    ASSERT_TRUE(IsOk(large.Run(context, {memory.data() + offset, bytes})));
    EXPECT_TRUE(large.IsRight());
    EXPECT_LT(std::ranges::count(memory, '?'), memory.size());
    EXPECT_EQ(std::string(memory.data(), offset), std::string(offset, '?'));
    EXPECT_EQ(std::string(memory.data() + offset + bytes, 128 - offset),
              std::string(128 - offset, '?'));
    EXPECT_TRUE(Fails(large.Run(context, {memory.data(), bytes - 1}), SMELT_LIMIT_EXCEEDED,
                      "the one given"));
  }
  EXPECT_TRUE(Fails(large.Run(context, {large.x.data(), bytes}), SMELT_INVALID_ARGUMENT,
                    "overlaps the workspace"));
  EXPECT_TRUE(RunsRight(context, kManyRows));
}

TEST_F(Arguments, TheCallerMayCapTheWorkspace) {
  size_t bytes = 0;
  ASSERT_TRUE(IsOk(context.WorkspaceSize({Centre(kManyRows).Input()}, {}, bytes)));
  Context enough(program, {.workspace_limit = bytes});
  EXPECT_TRUE(RunsRight(enough, kManyRows));
  Context capped(program, {.workspace_limit = bytes - 1});
  EXPECT_TRUE(
      Fails(Centre(kManyRows).Run(capped), SMELT_LIMIT_EXCEEDED, std::to_string(bytes) + " bytes"));
  EXPECT_TRUE(RunsRight(capped));
}

TEST_F(Arguments, TheWorkspaceSizeCountsCopies) {
  size_t dense = 0;
  size_t strided = 0;
  ASSERT_TRUE(IsOk(context.WorkspaceSize({{centre.x.data(), {1024, 4}}}, {}, dense)));
  ASSERT_TRUE(IsOk(context.WorkspaceSize({{centre.x.data(), {1024, 4}, {0, 4}}}, {}, strided)));
  constexpr size_t kRoomToAlign = 64;
  EXPECT_EQ(dense, 0);
  EXPECT_EQ(strided, (1024 * 4 * sizeof(float)) + kRoomToAlign);
}

}  // namespace
}  // namespace smelt
