#include "tools/cli/stream/sweep.h"

#include <algorithm>
#include <map>

#include "frontends/text/words.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "tools/cli/request.h"
#include "tools/cli/stream/chunked_npy.h"
#include "tools/cli/stream/shards.h"

namespace smelt::cli {
namespace {

// What a chunk's rows may take, as inputs, outputs and temporaries.
constexpr int64_t kChunkBytes = 32 << 20;

class Sweep {
 public:
  Sweep(const Job& job, const Options& options, const std::string& dim)
      : job_(job), options_(options), dim_(dim), sizes_(job.sizes) {}

  absl::StatusOr<Results> Run(OutputFiles& files, Console& console) {
    SMELT_RETURN_IF_ERROR(FindInputs());
    console.Doing("compiling");
    SMELT_RETURN_IF_ERROR(Compile());
    SMELT_RETURN_IF_ERROR(OpenOutputs(files));
    int64_t done = 0;
    // Even with no rows, one chunk tells the other sizes.
    do {
      console.Doing(absl::StrCat(
          "streaming: ",
          PercentText(static_cast<double>(done) / std::max(1.0, static_cast<double>(rows_))),
          " of ", CountText(rows_, "row")));
      SMELT_ASSIGN_OR_RETURN(const int64_t count, FeedChunk());
      done += count;
    } while (done < rows_);
    return Finish();
  }

 private:
  absl::Status FindInputs() {
    const std::vector<Port>& ports = job_.signature.inputs;
    for (size_t i = 0; i < ports.size(); ++i) {
      const std::optional<Tensor>& given = job_.given[i];
      const auto pattern = options_.input_files.find(ports[i].name);
      if (!given && pattern == options_.input_files.end())
        return WithSource(job_.signature,
                          UserError("input ", Quoted(ports[i].name), " (", ToString(ports[i].type),
                                    ") has no value; give one with --input or --inputs"));
      inputs_.push_back(given.value_or(Tensor()));
      const std::optional<int> axis = AxisAlong(ports[i], dim_);
      if (!axis) continue;
      SMELT_ASSIGN_OR_RETURN(shards_[i],
                             given ? Shards::Of(*given, *axis)
                                   : Shards::Find(pattern->second, ports[i], *axis, sizes_));
      const auto& [first, of_first] = *shards_.begin();
      rows_ = of_first.rows();
      if (shards_[i].rows() == rows_) continue;
      return WithSource(
          job_.signature,
          UserError("input ", Quoted(ports[i].name), " has ", CountText(shards_[i].rows(), "row"),
                    " in all, but input ", Quoted(ports[first].name), " has ", rows_));
    }
    return absl::OkStatus();
  }

  SymbolValues SizesAt(int64_t rows) const {
    SymbolValues sizes = sizes_;
    sizes.Set(dim_, rows);
    return sizes;
  }

  absl::Status Compile() {
    SymbolValues fixed;
    for (const std::string& symbol : SymbolsOf(job_.signature)) {
      // They are the same for every chunk, so there is no reason to leave them open.
      if (symbol != dim_) fixed.Set(symbol, sizes_.Find(symbol).value_or(0));
    }
    const Request request(job_, options_, fixed);
    SMELT_ASSIGN_OR_RETURN(stream_,
                           api::Create<smelt_stream>(smelt_stream_compile, job_.graph_handle.get(),
                                                     dim_.c_str(), request.compile_options()));
    const smelt_context_options running = {sizeof(running), options_.threads};
    SMELT_ASSIGN_OR_RETURN(state_,
                           api::Create<smelt_state>(smelt_state_create, stream_.get(), &running));
    for (const Port& port : job_.signature.outputs)
      (IsPerChunk(port) ? chunk_outputs_ : finish_outputs_).push_back(port);
    const int64_t for_no_rows = BytesFor(0);
    while (chunk_rows_ < rows_ && chunk_rows_ < kChunkBytes &&
           BytesFor(2 * chunk_rows_) - for_no_rows <= kChunkBytes)
      chunk_rows_ *= 2;
    return absl::OkStatus();
  }

  bool IsPerChunk(const Port& output) const {
    smelt_port port = {sizeof(port)};
    for (size_t i = 0; i < smelt_stream_port_count(stream_.get(), SMELT_CHUNK_OUTPUT); ++i) {
      if (api::FromC(smelt_stream_port(stream_.get(), SMELT_CHUNK_OUTPUT, i, &port)).ok() &&
          port.name == output.name)
        return true;
    }
    return false;
  }

  // It is for one thread, so the chunks, and with them the bits, do not depend on the machine.
  int64_t BytesFor(int64_t rows) const {
    constexpr int64_t kTooMany = int64_t{1} << 44;
    size_t bytes = 0;
    const bool is_known = api::FromC(smelt_stream_chunk_size(stream_.get(), rows, &bytes)).ok();
    return is_known ? static_cast<int64_t>(bytes) : kTooMany;
  }

  absl::Status OpenOutputs(OutputFiles& files) {
    for (const Port& port : chunk_outputs_) {
      if (!options_.output_folder)
        return UsageError(absl::StrCat("output ", Quoted(port.name), " keeps ", Quoted(dim_),
                                       ", so it is written as it comes; add --output-dir"));
      SMELT_RETURN_IF_ERROR(MakeFolder(*options_.output_folder));
      SMELT_ASSIGN_OR_RETURN(const Extents shape, SizesAt(rows_).Evaluate(port.type.shape));
      SMELT_ASSIGN_OR_RETURN(
          writers_.emplace_back(),
          ChunkedNpy::Open(OutputPath(*options_.output_folder, port), {port.type.dtype, shape},
                           AxisAlong(port, dim_).value_or(0), files));
      buffers_.emplace_back();
    }
    return absl::OkStatus();
  }

  // Returns its rows. It ends where the first of the inputs' files does.
  absl::StatusOr<int64_t> FeedChunk() {
    int64_t count = chunk_rows_;
    for (auto& [input, shards] : shards_) {
      SMELT_ASSIGN_OR_RETURN(const int64_t at_hand, shards.RowsAtHand());
      count = std::min(count, at_hand);
    }
    for (auto& [input, shards] : shards_) {
      inputs_[input] = {};
      SMELT_ASSIGN_OR_RETURN(inputs_[input], shards.Take(count));
    }
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const Port& port = chunk_outputs_[i];
      SMELT_ASSIGN_OR_RETURN(const Extents shape, SizesAt(count).Evaluate(port.type.shape));
      if (buffers_[i].shape == shape) continue;
      SMELT_ASSIGN_OR_RETURN(buffers_[i], Tensor::Allocate(port.type.dtype, shape, port.layout));
    }
    const int64_t first = smelt_state_rows(state_.get());
    if (const absl::Status status =
            api::FromC(smelt_state_feed(state_.get(), api::ToC(inputs_).data(), inputs_.size(),
                                        api::ToC(buffers_).data(), buffers_.size(), nullptr));
        !status.ok())
      return absl::Status(status.code(),
                          absl::StrCat(status.message(), " (in the ", CountText(count, "row"),
                                       " from row ", first, ")"));
    for (size_t i = 0; i < buffers_.size(); ++i)
      SMELT_RETURN_IF_ERROR(writers_[i].Append(buffers_[i]));
    return count;
  }

  absl::StatusOr<Results> Finish() {
    Results results;
    for (const Port& port : finish_outputs_) {
      SMELT_ASSIGN_OR_RETURN(const Extents shape, SizesAt(rows_).Evaluate(port.type.shape));
      SMELT_ASSIGN_OR_RETURN(results.tensors.emplace_back(),
                             Tensor::Allocate(port.type.dtype, shape, port.layout));
      results.ports.push_back(port);
    }
    std::vector<Tensor> parameters;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!shards_.contains(i)) parameters.push_back(inputs_[i]);
    }
    SMELT_RETURN_IF_ERROR(
        api::FromC(smelt_state_finish(state_.get(), api::ToC(parameters).data(), parameters.size(),
                                      api::ToC(results.tensors).data(), results.tensors.size())));
    return results;
  }

  const Job& job_;
  const Options& options_;
  const std::string& dim_;
  SymbolValues sizes_;
  int64_t rows_ = 0;
  int64_t chunk_rows_ = 1;
  // By the input's position.
  std::map<size_t, Shards> shards_;
  std::vector<Tensor> inputs_;
  api::Handle<smelt_stream> stream_;
  api::Handle<smelt_state> state_;
  std::vector<Port> finish_outputs_;
  // Those that keep the dimension, each with a buffer and a writer.
  std::vector<Port> chunk_outputs_;
  std::vector<Tensor> buffers_;
  std::vector<ChunkedNpy> writers_;
};

}  // namespace

absl::StatusOr<Results> SweepInChunks(const Job& job, const Options& options, OutputFiles& files,
                                      Console& console) {
  const std::string dim = options.streamed.value_or("");
  return Sweep(job, options, dim).Run(files, console);
}

std::string OutputPath(const std::string& folder, const Port& port) {
  return absl::StrCat(folder, "/", EncodeFileName(port.name), ".npy");
}

}  // namespace smelt::cli
