#ifndef SMELT_RUNTIME_RUN_ARGUMENTS_H_
#define SMELT_RUNTIME_RUN_ARGUMENTS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/types/signature.h"
#include "runtime/threads/parallel_copy.h"

namespace smelt {

// The caller's tensors, checked, and the copies that stand in for those which the code cannot use
// where they lie. A port is a position among the inputs followed by the outputs.
class Arguments {
 public:
  // What differs from the tensors last taken. Checks are repeated only as far as that demands.
  enum class Change : uint8_t { kNothing, kAddresses, kGeometry };

  // The signature must outlive this.
  explicit Arguments(const Signature& signature);

  // Takes the addresses, if all else is the same.
  Change Update(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs);

  // Takes and checks dtypes, shapes and strides, and binds the symbols.
  absl::Status SetGeometry(absl::Span<const TensorView> inputs,
                           absl::Span<const TensorView> outputs, SymbolValues& symbols);

  // Refuses null data and overlaps.
  absl::Status CheckAddresses();

  // Refuses a caller's workspace that holds any of the tensors' bytes.
  absl::Status CheckApartFrom(absl::Span<std::byte> workspace) const;

  int count() const { return static_cast<int>(ports_.size()); }
  bool IsOutput(int port) const { return port >= input_count_; }
  const Port& declared(int port) const { return *ports_[port].declared; }
  const TensorView& view(int port) const { return ports_[port].view; }
  // Whether its layout, or that of the input that it aliases, keeps the code from using it.
  bool NeedsCopy(int port) const;
  // Those that it would have if it lay as declared.
  const Extents& dense_strides(int port) const { return ports_[port].copy.strides; }
  // Until the next SetGeometry, the code takes this input by its own strides.
  void SpareCopy(int input) { ports_[input].suits_code = true; }
  absl::Status Refuse(int port, absl::string_view reason) const;

  // Decides what goes through a copy. Returns the bytes that the copies need.
  absl::StatusOr<int64_t> PlanCopies();

  // Puts the copies in `staging`. Returns the address that the code uses for each port.
  absl::Span<std::byte* const> Place(std::byte* staging);

  void CopyIn(ThreadPool& pool, int threads) const {
    for (const int port : staged_inputs_)
      CopyInParallel(ports_[port].view, ports_[port].copy, pool, threads);
  }
  void CopyOut(ThreadPool& pool, int threads) const {
    for (const int port : staged_outputs_)
      CopyInParallel(ports_[port].copy, ports_[port].view, pool, threads);
  }

 private:
  struct Argument {
    const Port* declared;
    TensorView view;
    ByteRange reach;
    bool suits_code;
    // Used only if the port is staged.
    TensorView copy;
    int64_t copy_offset;
  };
  // The addresses that a port lies between.
  struct Interval {
    uintptr_t begin;
    uintptr_t end;
    int port;
  };

  // Such as `output "y"`.
  std::string Describe(int port) const;

  absl::Status CheckOutput(int port, const TensorView& view, const SymbolValues& symbols) const;
  void Take(int port, const TensorView& view);

  absl::Status CheckAgainst(const Interval& interval, std::vector<Interval>& open) const;

  const Signature& signature_;
  int input_count_;
  std::vector<Argument> ports_;
  std::vector<std::byte*> addresses_;
  std::vector<int> staged_inputs_;
  std::vector<int> staged_outputs_;
  // For the sweep that finds overlaps.
  std::vector<Interval> intervals_;
  std::vector<Interval> open_inputs_;
  std::vector<Interval> open_outputs_;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_ARGUMENTS_H_
