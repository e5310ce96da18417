// The public API on a GPU, with a compiled file and the runtime alone.

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <memory>
#include <vector>

#include "tests/api/centre.h"
#include "tests/cuda/simulator/controls.h"

extern "C" {
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuCtxPushCurrent_v2(void* context);
int cuCtxPopCurrent_v2(void** context);
int cuMemcpyAsync(void* to, const void* from, size_t size, void* stream);
int cuStreamSynchronize(void* stream);
}

namespace smelt {
namespace {

using simulator::controls;

Program LoadCentre() { return Program::Load(SourcePath("tests/api/data/centre.v2.smelt")); }

// Copies as a host's own CUDA code would.
void CopyInStream(void* to, const void* from, size_t floats, void* stream, bool waits) {
  void* context = nullptr;
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), 0);
  ASSERT_EQ(cuCtxPushCurrent_v2(context), 0);
  ASSERT_EQ(cuMemcpyAsync(to, from, floats * sizeof(float), stream), 0);
  ASSERT_EQ(waits ? cuStreamSynchronize(stream) : 0, 0);
  ASSERT_EQ(cuCtxPopCurrent_v2(&context), 0);
  ASSERT_EQ(cuDevicePrimaryCtxRelease_v2(0), 0);
}

class GpuFloats {
 public:
  explicit GpuFloats(size_t count, int gpu = 0) {
    EXPECT_TRUE(IsOk(Status(smelt_gpu_memory_create(gpu, count * sizeof(float), &memory_))));
  }
  GpuFloats(const GpuFloats&) = delete;
  ~GpuFloats() { smelt_gpu_memory_free(memory_); }

  float* data() const { return static_cast<float*>(smelt_gpu_memory_data(memory_)); }

 private:
  smelt_gpu_memory* memory_ = nullptr;
};

// Its input is copied there in `stream`, and nothing waits for that.
struct CentreOnGpu {
  CentreOnGpu(int64_t rows, void* stream) : host(rows), x(rows * 4), y(rows * 4), mean(4) {
    CopyInStream(x.data(), host.x.data(), host.x.size(), stream, /*waits=*/false);
  }

  Status Run(Context& context, const RunOptions& options) const {
    return context.Run({Tensor(x.data(), {host.rows, 4}).OnGpu()},
                       {Tensor(y.data(), {host.rows, 4}).OnGpu(), Tensor(mean.data(), {4}).OnGpu()},
                       options);
  }
  bool IsRight(void* stream) {
    CopyInStream(host.y.data(), y.data(), host.y.size(), stream, false);
    CopyInStream(host.mean.data(), mean.data(), 4, stream, true);
    return host.IsRight();
  }

  Centre host;
  GpuFloats x;
  GpuFloats y;
  GpuFloats mean;
};

class GpuRuns : public testing::Test {
 protected:
  void SetUp() override { live_ = controls().live_resources; }
  void TearDown() override {
    EXPECT_EQ(simulator::ContextDepth(), 0);
    EXPECT_EQ(controls().live_resources, live_);
    controls() = {};
  }

  void* stream(int number) { return &streams_.at(number); }

 private:
  int64_t live_ = 0;
  std::array<char, 2> streams_ = {};
};

TEST_F(GpuRuns, AKeptFileRunsOnTheHostsMemory) {
  const Program program = LoadCentre();
  EXPECT_EQ(program.device(), SMELT_DEVICE_CUDA);
  Context context(program);
  for (const int64_t rows : {2, 5000, 30}) EXPECT_TRUE(RunsRight(context, rows));
  Context on_another(program, {.gpu = 1});
  EXPECT_TRUE(RunsRight(on_another));
}

TEST_F(GpuRuns, TheGpusOwnTensorsAreNotCopied) {
  Context context(LoadCentre());
  CentreOnGpu centre(5000, stream(0));
  const int64_t copied = controls().bytes_copied;
  EXPECT_TRUE(IsOk(centre.Run(context, {.stream = stream(0)})));
  EXPECT_EQ(controls().bytes_copied, copied);
  EXPECT_EQ(simulator::PendingWork(stream(0)), 0);
  EXPECT_TRUE(centre.IsRight(stream(1)));
}

TEST_F(GpuRuns, AnAsynchronousRunIsOrderedByItsStream) {
  Context context(LoadCentre());
  CentreOnGpu first(5000, stream(0));
  CentreOnGpu second(5000, stream(1));
  EXPECT_TRUE(IsOk(first.Run(context, {.stream = stream(0), .asynchronous = true})));
  EXPECT_TRUE(IsOk(second.Run(context, {.stream = stream(1), .asynchronous = true})));
  EXPECT_GT(simulator::PendingWork(stream(0)), 0);
  EXPECT_TRUE(second.IsRight(stream(1)));
  // The two share a workspace, so the second has waited for the first.
  EXPECT_EQ(simulator::PendingWork(stream(0)), 0);
  EXPECT_TRUE(first.IsRight(stream(0)));
}

TEST_F(GpuRuns, NothingIsFreedUnderARunThatHasNotEnded) {
  CentreOnGpu small(5000, stream(0));
  CentreOnGpu large(90000, stream(0));
  {
    Context context(LoadCentre());
    for (const CentreOnGpu* centre : {&small, &large})
      EXPECT_TRUE(IsOk(centre->Run(context, {.stream = stream(0), .asynchronous = true})));
  }
  EXPECT_TRUE(small.IsRight(stream(0)));
  EXPECT_TRUE(large.IsRight(stream(0)));
}

TEST_F(GpuRuns, ARunCanBeCapturedInACudaGraph) {
  Context context(LoadCentre());
  const CentreOnGpu earlier(30, stream(1));
  ASSERT_TRUE(IsOk(earlier.Run(context, {.stream = stream(1), .asynchronous = true})));
  CentreOnGpu centre(5000, stream(0));
  simulator::BeginCapture(stream(0));
  EXPECT_TRUE(Fails(centre.Run(context, {.stream = stream(0)}), SMELT_UNSUPPORTED,
                    "cannot be captured in a CUDA graph, because it is not asynchronous"));
  EXPECT_TRUE(Fails(Centre(6).Run(context, {.stream = stream(0), .asynchronous = true}),
                    SMELT_UNSUPPORTED, "a tensor is in the host's memory"));
  EXPECT_TRUE(IsOk(centre.Run(context, {.stream = stream(0), .asynchronous = true})));
  const std::function<void()> launch = simulator::EndCapture();
  ASSERT_TRUE(launch);
  // This needs a larger workspace, and the graph still has the address of the old one.
  EXPECT_TRUE(RunsRight(context, 90000));
  launch();
  EXPECT_TRUE(centre.IsRight(stream(0)));
}

TEST_F(GpuRuns, FreeingMemoryWaitsForEveryStream) {
  {
    const CentreOnGpu centre(2, stream(1));
    EXPECT_GT(simulator::PendingWork(stream(1)), 0);
  }
  EXPECT_EQ(simulator::PendingWork(stream(1)), 0);
}

TEST_F(GpuRuns, ARunWaitsIfATensorIsTheHosts) {
  Context context(LoadCentre());
  Centre centre(6);
  EXPECT_TRUE(IsOk(centre.Run(context, {.stream = stream(0), .asynchronous = true})));
  EXPECT_TRUE(centre.IsRight());
}

TEST_F(GpuRuns, TensorsInAnotherLayoutGoThroughACopy) {
  Context context(LoadCentre());
  const std::vector<float> columns = {0, 1, 3, 1, 3, 1, 3, 1, 3};
  const std::vector<float> expected = {0, -1, 1, -2, 2, -3, 3, -4, 4};
  std::vector<float> y(9);
  std::array<float, 4> mean = {};
  const auto run = [&](const Tensor& from, const Tensor& to) {
    return IsOk(context.Run({from}, {to, {mean.data(), {4}}}));
  };
  EXPECT_TRUE(run({columns.data() + 1, {2, 4}, {4, 8}}, {y.data() + 1, {2, 4}, {4, 8}}));
  EXPECT_EQ(y, expected);

  const GpuFloats x_there(9);
  const GpuFloats y_there(9);
  CopyInStream(x_there.data(), columns.data(), 9, nullptr, true);
  EXPECT_TRUE(run(Tensor(x_there.data() + 1, {2, 4}, {4, 8}).OnGpu(),
                  Tensor(y_there.data() + 1, {2, 4}, {4, 8}).OnGpu()));
  y.assign(9, 0);
  CopyInStream(y.data() + 1, y_there.data() + 1, 8, nullptr, true);
  EXPECT_EQ(y, expected);
}

TEST_F(GpuRuns, TheCallersWorkspaceIsTheGpusMemory) {
  Context context(LoadCentre());
  Centre centre(5000);
  const size_t bytes = 1 << 20;
  const GpuFloats there(bytes / sizeof(float));
  EXPECT_TRUE(IsOk(centre.Run(context, {there.data(), bytes})));
  EXPECT_TRUE(centre.IsRight());
  std::vector<char> here(bytes);
  EXPECT_TRUE(Fails(centre.Run(context, {here.data(), bytes}), SMELT_INVALID_ARGUMENT,
                    "workspace: it is not in the memory of GPU 0"));
}

TEST_F(GpuRuns, MemoryThatIsElsewhereIsRefused) {
  Context context(LoadCentre());
  Centre centre(2);
  const GpuFloats on_second(8, 1);
  const auto run = [&](Context& own, const Tensor& x) {
    return own.Run({x}, {{centre.y.data(), {2, 4}}, {centre.mean.data(), {4}}});
  };
  EXPECT_TRUE(Fails(run(context, centre.Input().OnGpu()), SMELT_INVALID_ARGUMENT,
                    R"(input "x": it is not in the memory of GPU 0)"));
  EXPECT_TRUE(Fails(run(context, Tensor(on_second.data(), {2, 4}).OnGpu()), SMELT_INVALID_ARGUMENT,
                    "not in the memory of GPU 0"));
  EXPECT_TRUE(Fails(run(context, Tensor(on_second.data(), {2, 4}).OnGpu(1)), SMELT_INVALID_ARGUMENT,
                    "it is on GPU 1, and the run is on GPU 0"));
  Context of_cpu(Program::Load(CentreFile()));
  EXPECT_TRUE(Fails(run(of_cpu, Tensor(on_second.data(), {2, 4}).OnGpu(1)), SMELT_INVALID_ARGUMENT,
                    "it is in a GPU's memory"));
  EXPECT_TRUE(RunsRight(context));
}

TEST_F(GpuRuns, AnUnusableGpuIsAClearError) {
  const Program program = LoadCentre();
  EXPECT_TRUE(IsOk(CheckGpu(1)));
  EXPECT_TRUE(Fails(Context(program, {.gpu = 2}).status(), SMELT_UNSUPPORTED,
                    "GPU 2 was asked for, and the driver has 2"));
  controls().capability_major = 7;
  EXPECT_TRUE(Fails(CheckGpu(), SMELT_UNSUPPORTED, "capability 7.0, and smelt needs 7.5"));
  controls().driver_version = 11080;
  EXPECT_TRUE(Fails(CheckGpu(), SMELT_UNSUPPORTED, "is for CUDA 11.8, and smelt needs 12.1"));
  controls().gpus = 0;
  EXPECT_TRUE(Fails(Context(program).status(), SMELT_UNSUPPORTED, "no usable CUDA GPU: cuInit"));
}

TEST_F(GpuRuns, TooLittleMemoryIsSaidSo) {
  smelt_gpu_memory* memory = nullptr;
  EXPECT_TRUE(Fails(Status(smelt_gpu_memory_create(0, size_t{1} << 40, &memory)),
                    SMELT_OUT_OF_MEMORY, "cannot allocate 1099511627776 bytes on GPU 0"));
}

TEST_F(GpuRuns, EveryCallOfTheDriverIsChecked) {
  int64_t failures = 0;
  for (bool has_failed = true; has_failed; ++failures) {
    const Program program = LoadCentre();
    Centre centre(5000);
    controls().failing_call = controls().calls + failures;
    Context context(program);
    const Status status = centre.Run(context);
    has_failed = controls().calls > controls().failing_call;
    controls().failing_call = -1;
    ASSERT_EQ(status.ok(), !has_failed) << "call " << failures << ": " << status.message();
    EXPECT_TRUE(status.ok() || Mentions(status.message(), {"CUDA error 999"}));
    EXPECT_TRUE(RunsRight(program));
  }
  EXPECT_GT(failures, 30);
}

TEST_F(GpuRuns, ARunCanBeCancelled) {
  Context context(LoadCentre());
  const std::atomic<bool> cancel = true;
  EXPECT_TRUE(Fails(Centre(2).Run(context, {.cancel = &cancel}), SMELT_CANCELLED, "cancelled"));
  EXPECT_EQ(simulator::PendingWork(nullptr), 0);
  EXPECT_TRUE(RunsRight(context));
}

TEST_F(GpuRuns, ThreadsShareAProgram) {
  const Program program = LoadCentre();
  std::vector<std::future<bool>> threads;
  for (int i = 1; i <= 4; ++i)
    threads.push_back(std::async([&, i]() -> bool { return RunsRight(program, 100 * i); }));
  for (std::future<bool>& thread : threads) EXPECT_TRUE(thread.get());
}

}  // namespace
}  // namespace smelt
