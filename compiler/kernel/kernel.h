#ifndef SMELT_COMPILER_KERNEL_KERNEL_H_
#define SMELT_COMPILER_KERNEL_KERNEL_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "compiler/kernel/expr.h"

namespace smelt {

// A position in Kernel::stages.
using StageId = int;
inline constexpr StageId kRoot = 0;

// Where an element lies.
struct Site {
  // A position in Plan::buffers, or in Kernel::row_buffers.
  int buffer = 0;
  Affine position;
  bool in_row_buffer = false;

  friend bool operator==(const Site&, const Site&) = default;
};

Expr LoadFrom(const Site& site, DType dtype);
Site SiteOf(const Expr& load);

struct Store {
  Site site;
  ExprId value;
  // Makes it a scatter, whose site has one loaded index. Each element there gets the sum, the least
  // or the greatest of the values that the stage sends to it.
  std::optional<ReduceKind> combines;
  // Whether the run never reads the buffer, before or after.
  bool is_final = false;

  // Whether it changes only some elements of a buffer that an earlier kernel has filled.
  bool overwrites() const { return !combines && !site.position.loaded.empty(); }

  friend bool operator==(const Store&, const Store&) = default;
};

// Makes a sum or a mean one of products, of any dtype. Its sides are Reduction::value and `factor`.
struct Contraction {
  enum class Terms : uint8_t {
    kRounded,  // Each product is rounded to the elements' dtype.
    kFused,    // It may fuse into the sum.
    kSmall,    // Of integers. Each side fits in 16 bits, and each product is below 2^16.
    kPairs,    // Each side holds two such integers in an i32. A term is the sum of two products.
    kQuads,    // The same for four: unsigned bytes of the value, and signed ones of the factor.
  };

  ExprId factor;
  Terms terms;

  friend bool operator==(const Contraction&, const Contraction&) = default;
};

// The second result of an argmax or an argmin: the element that it picks. With the attribute `k` it
// is a *ranking*, which has such a pair of results for each of the k best.
inline constexpr int kBestElement = 1;

// Reduces over its stage's axes, and the stage's parent sees the results.
struct Reduction {
  ReduceKind kind;
  Attributes attributes;
  // Of the elements, and of the first result.
  DType element_dtype;
  DType dtype;
  ExprId value;
  std::optional<Contraction> contraction;
  std::optional<ExprId> mask;
  // What argmax and argmin report for an element.
  Affine index;
  // The elements of a group, before masking.
  Dim count;
  // Makes it a column reduction. That reduces over the root's axes instead, keeps those of its own
  // stage, and its results go straight to this site, which they fill without gaps.
  std::optional<Site> column;

  // Whether another order of its elements may give other bits.
  bool DependsOnOrder() const;
  // Whether that is so, and it has elements that should change nothing: those that are masked out,
  // the zeros of a sum, or the -inf of a log-sum-exp.
  bool MayBePadded() const;

  friend bool operator==(const Reduction&, const Reduction&) = default;
};

// Sweeps its axes once. At each point it runs its children in order, then feeds its reductions,
// then stores.
struct Stage {
  // Outermost first. Stages that are not nested in each other may share axes.
  std::vector<AxisId> axes;
  std::vector<StageId> children;
  // Positions in Kernel::reductions.
  std::vector<int> reductions;
  std::vector<Store> stores;

  friend bool operator==(const Stage&, const Stage&) = default;
};

// Memory that lives for one point of the root, and carries values from a stage to later ones.
struct RowBuffer {
  DType dtype;
  Dim length;

  friend bool operator==(const RowBuffer&, const RowBuffer&) = default;
};

// One parallel sweep over data, free of any target. The points of the root, its rows, are
// independent of each other.
struct Kernel {
  std::vector<Dim> extents;
  std::vector<Expr> exprs;
  std::vector<Stage> stages = {Stage()};
  std::vector<Reduction> reductions;
  std::vector<RowBuffer> row_buffers;
  // The user's names of the nodes computed here.
  std::vector<std::string> nodes;
  // The positions of the nodes computed here in the simplified graph, ascending.
  std::vector<int> computed;
  std::vector<std::string> failures;
  // Whether it may store where it has loaded: an output that shares its input's buffer.
  bool updates_in_place = false;

  const Stage& root() const { return stages[kRoot]; }
  StageId AddStage(StageId parent, std::vector<AxisId> axes);
  ExprId Add(Expr expr);
  int Add(const RowBuffer& buffer);
  Dim PointCount(const std::vector<AxisId>& axes) const;
  // Of the axes that the position varies along.
  Dim PointCount(const Affine& position) const;
  // Numbers the points of the axes in order.
  Affine FlatIndex(const std::vector<AxisId>& axes) const;
  bool HasColumnReductions() const;
  // Whether a row is one sweep, whose parts need nothing of each other.
  bool IsSingleSweep() const {
    return root().children.size() == 1 && row_buffers.empty() && !HasColumnReductions();
  }

  friend bool operator==(const Kernel&, const Kernel&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Kernel& kernel) {
    for (const Stage& stage : kernel.stages) {
      for (const Store& store : stage.stores)
        state = H::combine(std::move(state), store.site.position);
    }
    for (const Reduction& reduction : kernel.reductions)
      state = H::combine(std::move(state), reduction.kind, reduction.attributes.Hash());
    return H::combine(std::move(state), kernel.extents, kernel.exprs);
  }
};

// Every position of a load, a store or an index.
void ForEachAffine(Kernel& kernel, absl::FunctionRef<void(Affine&)> visit);

// The points of the leaves, for one point of the stage and then for all.
Dim PointsBelow(const Kernel& kernel, StageId stage);
Dim PointsWithin(const Kernel& kernel, StageId stage);

// Moves some of a leaf's reductions to a new stage just before it. That takes the leaf's number,
// and the later numbers grow by one.
void SplitStage(Kernel& kernel, StageId leaf, std::vector<int> reductions);

// With its sizes and positions in other symbols, or in numbers.
Kernel WithSymbolsReplaced(Kernel kernel, Dim::Replacement value);

// Every position in Plan::buffers that it names.
void ForEachBuffer(Kernel& kernel, absl::FunctionRef<void(int&)> visit);

// Every position in a row buffer, with the buffer's number.
void ForEachRowAccess(Kernel& kernel, absl::FunctionRef<void(int buffer, Affine&)> visit);

// From its parent up to the root.
std::vector<StageId> StagesAround(const Kernel& kernel, StageId stage);
// At any depth.
std::vector<StageId> StagesWithin(const Kernel& kernel, StageId stage);

// Appends the expressions that it names.
void AddUses(const Reduction& reduction, std::vector<ExprId>& uses);
void AddUses(const Store& store, std::vector<ExprId>& uses);
// The expressions that the stage's own reductions and stores name.
std::vector<ExprId> DirectUses(const Kernel& kernel, StageId stage);
void RenumberUses(Reduction& reduction, const std::vector<ExprId>& new_ids);
void RenumberUses(Kernel& kernel, StageId stage, const std::vector<ExprId>& new_ids);

// For each expression, whether one of `wanted` is it or depends on it.
std::vector<bool> NeededFor(const std::vector<Expr>& exprs, const std::vector<ExprId>& wanted);
// The same for the uses of a stage and of the stages within it.
std::vector<bool> NeededWithin(const Kernel& kernel, StageId stage);

void RemoveUnusedExprs(Kernel& kernel);

// Others may share an expression, so a change goes to a copy. These append copies of all that `top`
// or a stage needs, and pass each to `change` with its old number.
using ExprChange = absl::FunctionRef<void(ExprId, Expr&)>;
ExprId ChangedCopy(Kernel& kernel, ExprId top, ExprChange change);
void ChangeExprsWithin(Kernel& kernel, StageId stage, ExprChange change);

// Positions in Plan::buffers, ascending.
std::vector<int> BuffersRead(const Kernel& kernel);
std::vector<int> BuffersWritten(const Kernel& kernel);

std::string ToString(const Kernel& kernel);
std::string ToString(const std::vector<Expr>& exprs);
std::string ToString(const Site& site);
std::string ToString(const Store& store);
// Such as "reduce_sum %3 * %4".
std::string ToString(const Reduction& reduction);

// Checks that each stage uses only axes, results and row buffers that are ready there.
absl::Status Verify(const Kernel& kernel);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_KERNEL_H_
