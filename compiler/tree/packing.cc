// The transformations that give the sides of a product the layout in which patches read them.

#include <algorithm>
#include <utility>

#include "compiler/kernel/small_integers.h"
#include "compiler/tree/editing.h"
#include "compiler/tree/products.h"
#include "compiler/tree/search.h"

namespace smelt::tree {
namespace {

// Copies a side of a product into a row buffer whose lanes lie along one of its two axes.
class Copier {
 public:
  // `lanes` sweeps that axis. `other` is the node that cuts the other one.
  Copier(Schedule& schedule, StageId stage, ExprId value, Site site, Steps lanes, const Node& other)
      : schedule_(schedule),
        kernel_(schedule.kernel),
        stage_(stage),
        value_(value),
        dtype_(kernel_.exprs[value].dtype),
        site_(std::move(site)),
        lanes_(lanes),
        other_(other.As<Pieces>()->axis),
        within_other_(Within(other_, other)),
        most_others_(MostPoints(schedule, other)) {}

  // It reads along the other axis, in steps of `width`, if the condition is positive.
  Body Run(const Dim& transposes, int width) const {
    Body body;
    for (const bool is_transposed : {true, false}) {
      const Dim condition = is_transposed ? transposes : 1 - transposes;
      if (condition.constant().value_or(1) <= 0) continue;
      body.push_back(is_transposed ? Transposed(width) : Straight());
      if (!condition.is_constant()) Wrap(body.back(), Guard{{condition}});
    }
    return body;
  }

 private:
  Node Straight() const {
    // A packed constant lies panel by panel.
    const bool is_in_panels = lanes_.tail == Tail::kOverrun;
    Node fill{Fill{site_, value_}, stage_};
    Wrap(fill, is_in_panels ? Steps{other_} : lanes_);
    Wrap(fill, is_in_panels ? lanes_ : Steps{other_});
    return fill;
  }

  Node Transposed(int width) const {
    const auto transposition = [&](const Site& from) -> Node {
      Transposition copy{from, site_, lanes_.axis, other_, dtype_, /*is_store=*/false};
      // The next step's rows, unless those are so long that they would leave the cache again.
      const Dim is_long = Min(1, kernel_.extents[other_] * ByteSize(dtype_) / tuning::kLongRun);
      if (!from.in_row_buffer)
        copy.distance = (is_long * tuning::kDistanceGathered) +
                        ((1 - is_long) * from.position.Stride(lanes_.axis) * lanes_.width);
      return {lanes_, stage_, {{copy, stage_}}};
    };
    if (kernel_.exprs[value_].is_plain_load()) return transposition(SiteOf(kernel_.exprs[value_]));

    // Anything else is computed first, for the rows of one step.
    const AxisId start = schedule_.AddAxis(1);
    const int64_t length = RoundUp(most_others_, kWidestSquare) + kWidestSquare;
    const Site computed{kernel_.Add(RowBuffer{dtype_, lanes_.width * length}),
                        (Within(lanes_.axis, start) * length + within_other_) * ByteSize(dtype_),
                        /*in_row_buffer=*/true};
    Node fill{Fill{computed, value_}, stage_};
    Wrap(fill, Steps{other_, width, width});
    Wrap(fill, Steps{lanes_.axis});
    return {Pieces{Cut::kPanel, lanes_.axis, lanes_.width, start},
            stage_,
            {{Scratch{computed.buffer}, stage_}, std::move(fill), transposition(computed)}};
  }

  Schedule& schedule_;
  Kernel& kernel_;
  StageId stage_;
  ExprId value_;
  DType dtype_;
  Site site_;
  Steps lanes_;
  AxisId other_;
  Affine within_other_;
  int64_t most_others_;
};

void Prepend(Body copy, int buffer, Node& holder) {
  copy.insert(copy.begin(), {Scratch{buffer}, holder.stage});
  holder.body.insert(holder.body.begin(), copy.begin(), copy.end());
}

// Lets the last panel be whole, if all that it would read is padded.
void OverrunIfPadded(Schedule& schedule, const Product& product) {
  const Kernel& kernel = schedule.kernel;
  const std::vector<bool> needed = NeededFor(kernel.exprs, {product.right(kernel)});
  for (size_t id = 0; id < needed.size(); ++id) {
    const Expr& expr = kernel.exprs[id];
    if (needed[id] &&
        (expr.position.Uses(product.columns) || expr.kind == Expr::Kind::kCheckedIndex))
      return;
  }
  PanelsOf(schedule, product).As<Steps>()->tail = Tail::kOverrun;
}

}  // namespace

bool CanPack(const Kernel& kernel, const Product& product, ExprId load,
             const PatternBuffers& buffers) {
  const Expr& expr = kernel.exprs[load];
  const Affine& position = expr.position;
  return expr.kind == Expr::Kind::kLoad && expr.is_plain_load() &&
         buffers.IsConstant(expr.target) && position.offset.is_constant() &&
         position.Uses(product.columns) &&
         std::ranges::all_of(position.axes, [&](const Affine::Term& term) {
           return term.stride.is_constant() && kernel.extents[term.variable].constant() > 0;
         });
}

void PackConstants(Schedule& schedule, const Product& product, PatternBuffers& buffers) {
  Kernel& kernel = schedule.kernel;
  const Steps steps = *PanelsOf(schedule, product).As<Steps>();
  Body packed;
  const ExprId right = ChangedCopy(kernel, product.right(kernel), [&](ExprId id, Expr& load) {
    if (!CanPack(kernel, product, id, buffers)) return;
    // The columns come first, and then the other axes in the order of their loops.
    std::vector<AxisId> within = kernel.root().axes;
    std::ranges::copy(kernel.stages[product.sum].axes, std::back_inserter(within));
    std::erase_if(within, [&](AxisId axis) { return !load.position.Uses(axis); });
    Panels panels{.offset = *load.position.offset.constant(), .width = steps.width};
    const auto add_axis = [&](AxisId axis) {
      panels.shape.push_back(*kernel.extents[axis].constant());
      panels.strides.push_back(*load.position.Stride(axis).constant());
    };
    add_axis(product.columns);
    std::ranges::for_each(within, add_axis);
    if (product.reduction(kernel).contraction->terms == Contraction::Terms::kQuads)
      panels.quad_stride = *load.position.Stride(product.terms).constant() / kQuadBytes;
    load.target = buffers.Add(Packing{load.target, std::move(panels)});
    load.position = (Affine::OfAxis(*steps.start, kernel.PointCount(within)) +
                     kernel.FlatIndex(within) * steps.width + Affine::OfAxis(schedule.lane_axis)) *
                    ByteSize(load.dtype);
    packed.push_back({Packed{load.target, product.columns, steps.width}, product.sum});
  });
  product.SetSides(kernel, product.left(kernel), right);
  Body& body = PanelsOf(schedule, product).body;
  body.insert(body.end(), packed.begin(), packed.end());
  OverrunIfPadded(schedule, product);
}

void PackRight(Schedule& schedule, const Product& product, const Reading& reading) {
  Kernel& kernel = schedule.kernel;
  const Node& columns = PiecesOf(schedule, StagesAround(kernel, product.sum).front(), Cut::kBlock);
  Node& sheet = PiecesOf(schedule, product.sum, Cut::kBundle);
  Steps panels = *PanelsOf(schedule, product).As<Steps>();
  if (panels.tail == Tail::kExact) panels.tail = Tail::kMasked;
  const ExprId value = product.right(kernel);
  const DType dtype = kernel.exprs[value].dtype;
  // One more keeps the panels from falling into the same sets of the cache.
  const int64_t depth = MostPoints(schedule, sheet) + 1;
  const int64_t length = (RoundUp(MostPoints(schedule, columns), panels.width) * depth) +
                         (int64_t{kWidestSquare} * panels.width);
  const Site site{
      kernel.Add(RowBuffer{dtype, length}),
      (Within(*panels.start, columns) * depth + Within(product.terms, sheet) * panels.width +
       Affine::OfAxis(schedule.lane_axis)) *
          ByteSize(dtype),
      /*in_row_buffer=*/true};
  Prepend(Copier(schedule, product.sum, value, site, panels, sheet)
              .Run(reading.goes_along_terms, reading.lanes),
          site.buffer, sheet);
  product.SetSides(kernel, product.left(kernel), kernel.Add(LoadFrom(site, dtype)));
  OverrunIfPadded(schedule, product);
}

void PackLeft(Schedule& schedule, const Product& product, const Reading& reading) {
  Kernel& kernel = schedule.kernel;
  Node& band = PiecesOf(schedule, product.sum, Cut::kBand);
  const Node& sheet = PiecesOf(schedule, product.sum, Cut::kBundle);
  const ExprId value = product.left(kernel);
  const DType dtype = kernel.exprs[value].dtype;
  // A patch takes one element at a time, so either axis may be the contiguous one.
  const bool rows_are_contiguous = reading.goes_along_terms == 0;
  const Node& inner = rows_are_contiguous ? band : sheet;
  const Node& outer = rows_are_contiguous ? sheet : band;
  int64_t stride = RoundUp(MostPoints(schedule, inner), kWidestSquare);
  if (stride % (2 * kWidestSquare) == 0) stride += kWidestSquare;
  const int buffer =
      kernel.Add(RowBuffer{dtype, (MostPoints(schedule, outer) + kWidestSquare) * stride});
  const auto site_at = [&](const Affine& index) -> Site {
    return {buffer, (Within(outer.As<Pieces>()->axis, outer) * stride + index) * ByteSize(dtype),
            /*in_row_buffer=*/true};
  };
  const Steps lanes{.axis = inner.As<Pieces>()->axis,
                    .width = reading.lanes,
                    .tail_width = reading.lanes,
                    .numbers_lanes = true,
                    .start = schedule.AddAxis(1)};
  const Site filled = site_at(Within(*lanes.start, inner) + Affine::OfAxis(schedule.lane_axis));
  const Site read = site_at(Within(lanes.axis, inner));
  Prepend(Copier(schedule, product.sum, value, filled, lanes, outer)
              .Run(rows_are_contiguous ? 0 : 1 - reading.goes_along_terms, reading.lanes),
          buffer, band);
  product.SetSides(kernel, kernel.Add(LoadFrom(read, dtype)), product.right(kernel));
}

}  // namespace smelt::tree
