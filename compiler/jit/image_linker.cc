#include "compiler/jit/image_linker.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "compiler/jit/out_of_memory.h"
#include "ir/types/status.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#if LLVM_VERSION_MAJOR >= 21
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"
#endif

namespace smelt {
namespace {

namespace jitlink = llvm::jitlink;
namespace orc = llvm::orc;

// Where the linker believes the image to be. The code is position-independent, so any page will do.
constexpr uint64_t kPretendedAddress = uint64_t{1} << 28;
constexpr uint64_t kCacheLine = 64;

// Lays all segments end to end, in memory that is never executed.
class ImageMemory : public jitlink::JITLinkMemoryManager {
 public:
  void allocate(const jitlink::JITLinkDylib* /*library*/, jitlink::LinkGraph& graph,
                OnAllocatedFunction done) override {
    jitlink::BasicLayout layout(graph);
    for (auto& [group, segment] : layout.segments()) {
      size_ = llvm::alignTo(size_, std::max(kCacheLine, segment.Alignment.value()));
      Segment& placed = segments_.emplace_back();
      placed.offset = size_;
      placed.bytes.resize(segment.ContentSize + segment.ZeroFillSize);
      segment.Addr = orc::ExecutorAddr(kPretendedAddress + size_);
      segment.WorkingMem = reinterpret_cast<char*>(placed.bytes.data());
      size_ += placed.bytes.size();
    }
    if (llvm::Error error = layout.apply()) return done(std::move(error));
    done(std::make_unique<Allocation>());
  }

  void deallocate(std::vector<FinalizedAlloc> allocations, OnDeallocatedFunction done) override {
    for (FinalizedAlloc& allocation : allocations) allocation.release();
    done(llvm::Error::success());
  }

  std::vector<std::byte> Image() const {
    std::vector<std::byte> image(size_);
    for (const Segment& segment : segments_)
      std::ranges::copy(segment.bytes, image.data() + segment.offset);
    return image;
  }

 private:
  struct Segment {
    uint64_t offset;
    std::vector<std::byte> bytes;
  };

  class Allocation : public InFlightAlloc {
   public:
    void abandon(OnAbandonedFunction done) override { done(llvm::Error::success()); }
    void finalize(OnFinalizedFunction done) override {
      done(FinalizedAlloc(orc::ExecutorAddr(kPretendedAddress)));
    }
  };

  std::deque<Segment> segments_;
  uint64_t size_ = 0;
};

// LLVM gives no buffer if it finds no memory for one.
std::unique_ptr<llvm::MemoryBuffer> OrThrow(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  if (buffer == nullptr) throw std::bad_alloc();
  return buffer;
}

llvm::Error Link(absl::Span<const ObjectFile> objects, orc::ObjectLinkingLayer& layer,
                 std::vector<int64_t>& entries) {
  orc::ExecutionSession& session = layer.getExecutionSession();
  orc::JITDylib& library = session.createBareJITDylib("kernels");
  for (const ObjectFile& object : objects) {
    llvm::Error error =
        layer.add(library, OrThrow(llvm::MemoryBuffer::getMemBufferCopy(object.bytes)));
    if (error) return error;
    llvm::Expected<orc::ExecutorSymbolDef> symbol = session.lookup({&library}, object.symbol);
    if (!symbol) return symbol.takeError();
    entries.push_back(static_cast<int64_t>(symbol->getAddress().getValue() - kPretendedAddress));
  }
  return llvm::Error::success();
}

}  // namespace

absl::StatusOr<MachineCode> LinkImage(absl::Span<const ObjectFile> objects) {
  auto process = orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process) return Bug("cannot start ORC: ", llvm::toString(process.takeError()));
  std::string details;
  ImageMemory memory;
  const auto session = MakeLeakedOnThrow<orc::ExecutionSession>(std::move(*process));
  session->setErrorReporter(
      [&](llvm::Error error) { details += llvm::toString(std::move(error)); });
  const auto layer = MakeLeakedOnThrow<orc::ObjectLinkingLayer>(*session, memory);

  MachineCode code;
  llvm::Error error = Link(objects, *layer, code.entries);
  error = llvm::joinErrors(std::move(error), session->endSession());
  if (error)
    return Bug("cannot link the kernels: ", llvm::toString(std::move(error)), " ", details);
  code.image = memory.Image();
  return code;
}

}  // namespace smelt
