// The simulator finds what it is there to find.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <string>

#include "ir/types/status.h"
#include "runtime/cuda/gpu.h"

namespace smelt {
namespace {

// Two blocks of 64 threads, with 256 bytes of shared memory and of global. %own is four times the
// thread's number, and %all is the global memory.
absl::Status RunPtx(const std::string& body) {
  const std::string ptx = R"(
    .extern .shared .align 16 .b8 scratch[];
    .visible .entry test(.param .u64 memory) {
      ld.param.u64 %all, [memory];
      mov.u32 %thread, %tid.x;
      mul.wide.u32 %own, %thread, 4;
      xor.b64 %other, %own, 128;
      add.s64 %element, %all, %own;
      setp.lt.u32 %first, %thread, 1;)" +
                          body + "}";
  SMELT_ASSIGN_OR_RETURN(const auto gpu, cuda::Gpu::Open(0));
  SMELT_ASSIGN_OR_RETURN(const cuda::LoadedKernel kernel, gpu->Load(ptx.c_str(), "test"));
  SMELT_ASSIGN_OR_RETURN(const cuda::Resource memory, gpu->Allocate(256));
  return gpu->Use([&] {
    std::array parameters = {std::bit_cast<int64_t>(memory.get())};
    SMELT_RETURN_IF_ERROR(
        gpu->Launch(kernel.function, 2, 64, 256, absl::MakeSpan(parameters), nullptr));
    return gpu->driver().wait_for_stream(nullptr);
  });
}

TEST(Simulator, PassesAnExchangeWithABarrier) {
  EXPECT_EQ(RunPtx("st.shared.b32 [%own], 1; barrier.sync 0; ld.shared.b32 %r, [%other];"),
            absl::OkStatus());
}

TEST(Simulator, GivesEachThreadItsOwnFrame) {
  EXPECT_EQ(
      RunPtx(".local .align 4 .b8 depot[8]; mov.u64 %local, depot; cvta.local.u64 %any, %local;"
             "st.b32 [%any+4], %thread; barrier.sync 0; ld.local.b32 %r, [%local+4];"
             "setp.ne.u32 %wrong, %r, %thread; @%wrong st.global.b32 [0], 1;"),
      absl::OkStatus());
}

TEST(Simulator, RefusesWhatMightGoWrongOnAGpu) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"st.shared.b32 [%own], 1; ld.shared.b32 %r, [%other];", "what nothing wrote"},
      {"st.shared.b32 [%own], 1; ld.shared.b32 %r, [0];", "a read that races with a write"},
      {"st.shared.b32 [%own], 1; barrier.sync 0; ld.shared.b32 %r, [0]; setp.eq.u32 %last, "
       "%thread, 63; "
       "@%last st.shared.b32 [0], 2;",
       "a write that races with a read"},
      {"st.global.b32 [%element], 1;", "races with a write, in block 1"},
      {"@%first st.global.b32 [%all+256], 1;", "illegal address"},
      {"st.shared.b32 [%own+4], 1;", "out of bounds"},
      {"@%first st.global.v2.b32 [%all+4], {1, 2};", "misaligned"},
      {"@%first barrier.sync 0; barrier.sync 0;", "threads wait at both"},
      {".local .align 4 .b8 depot[8]; st.local.b32 [depot+8], 1;", "out of bounds"},
      {"@%first st.b32 [%all], 1;", "out of bounds"},
      {"add.f32 %r, %r, %r;", "not allowed"},
      {"div.approx.f32 %r, %r, %r;", "not allowed"},
      {"mul.rn.ftz.f32 %r, %r, %r;", "not allowed"}};
  for (const auto& [body, words] : mistakes)
    EXPECT_THAT(std::string(RunPtx(body).message()), testing::HasSubstr(words)) << body;
}

}  // namespace
}  // namespace smelt
