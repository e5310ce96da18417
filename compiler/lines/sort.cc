#include <utility>
#include <vector>

#include "compiler/gpu/machine.h"
#include "compiler/lines/forms.h"
#include "compiler/lines/line_phase.h"
#include "compiler/reducers/indexed_element.h"
#include "runtime/sort/sort_lines.h"

namespace smelt::lines {

namespace {

using loops::Value;
using loops::Values;

// The parts of a kernel that sorts.
struct Sorting {
  explicit Sorting(const Kernel& kernel)
      : kernel(kernel),
        store(kernel.stages.back().stores.front()),
        load(kernel.exprs[kernel.stages[kLineStage].stores.front().value]),
        place(kernel.exprs[store.value]),
        order(Ordering::Of(place.attributes)),
        gives_indices(place.result != kBestElement),
        lines(kernel.PointCount(kernel.root().axes)),
        count(kernel.PointCount(kernel.stages[kLineStage].axes)),
        length(kernel.PointCount(kernel.stages.back().axes)) {}

  const Kernel& kernel;
  const Store& store;
  const Expr& load;
  const Expr& place;
  Ordering order;
  bool gives_indices;
  Dim lines;
  // Of a line's elements, and of the places that it gives.
  Dim count;
  Dim length;
};

LoweredLines SortByRoutine(const Sorting& sort, int partials) {
  constexpr int64_t kCyclesPerElement = 8;
  const Dim key_bytes =
      InCacheLines(sort.count * SortKeyBytes(sort.load.dtype, sort.gives_indices));
  const Dim are_few = OneIfPositive(tuning::kFewSortedRows + 1 - sort.lines);

  Phase phase{.entry = kSortRoutine,
              .buffers = {sort.load.target, sort.store.site.buffer, partials},
              .sizes = std::vector<Dim>(kSortSizeCount),
              .units = sort.lines,
              .cycles = sort.lines * sort.count * kCyclesPerElement,
              .scratch_bytes = (1 - are_few) * key_bytes};
  phase.sizes[kSortCount] = sort.count;
  phase.sizes[kSortStart] = FirstPlace(sort.place.attributes);
  phase.sizes[kSortLength] = sort.length;
  phase.sizes[kSortKeyStride] = are_few * key_bytes;
  phase.sizes[kSortDType] = static_cast<int64_t>(sort.load.dtype);
  phase.sizes[kSortFlags] =
      (sort.order.descending ? kDescending : 0) | (sort.order.nan_first ? kNanFirst : 0) |
      (sort.order.last_first ? kLastFirst : 0) | (sort.gives_indices ? kGivesIndices : 0);
  return {{{{std::move(phase)}}, sort.lines * are_few * key_bytes},
          "a sort of [" + sort.count.ToString() + "] by the runtime"};
}

// A thread block has a line, and merges runs of its indices from one of two lists to the other. An
// index finds its new place by bisecting the run beside its own.
class GpuMergeSort {
 public:
  GpuMergeSort(const Sorting& sort, const Target& target, int partials)
      : sort_(sort),
        frame_(target),
        lists_{partials},
        count_(frame_.Size(sort.count)),
        line_(sort.kernel) {
    line_.indices[sort.kernel.root().axes.front()] = frame_.builder().FirstUnit();
  }

  LoweredLines Run() && {
    const Value passes = BitWidth(frame_, Max(sort_.count - 1, 0));
    Share(count_, [&](Value place) { frame_.Store(lists_, Offset(frame_.Size(0), place), place); });
    frame_.builder().For(frame_.Size(0), passes, frame_.Size(1), [&](Value pass) {
      Share(count_, [&](Value place) { Move(pass, place); });
    });
    Share(frame_.Size(sort_.length), [&](Value number) { Write(passes, number); });
    return {{{std::move(frame_).FinishForGpu(sort_.lines, gpu::kThreadBlockSize)},
             sort_.lines * sort_.count * 2 * kIndexBytes},
            "a merge sort of [" + sort_.count.ToString() + "]"};
  }

 private:
  static constexpr int64_t kIndexBytes = sizeof(int64_t);

  void Share(Value end, absl::FunctionRef<void(Value)> body) {
    frame_.builder().For(frame_.builder().Thread(), end, frame_.Size(gpu::kThreadBlockSize), body);
    frame_.builder().Barrier();
  }

  Value Offset(Value pass, Value place) {
    return ((((frame_.builder().FirstUnit() * 2) + (pass & 1)) * count_) + place) * kIndexBytes;
  }

  Element ElementAt(Value index) {
    return LoadElement(frame_, line_.At(sort_.kernel.stages[kLineStage].axes.front(), index),
                       {{sort_.load.target}, sort_.load.position}, sort_.load.dtype);
  }

  IndexedElement At(Value pass, Value place) {
    const Value index = frame_.Load({DType::kI64}, lists_, Offset(pass, place));
    return {Convert(ElementAt(index).value(), DTypeBesideIndex(sort_.load.dtype)), index};
  }

  void Move(Value pass, Value place) {
    const Value run = frame_.Size(1) << pass;
    const Value beside = (place & -run) ^ run;
    const IndexedElement own = At(pass, place);
    const auto halve = [&](Value round, const Values& before) {
      const Value more = before.front() + (run >> round);
      const Value exists = (more <= run) & (beside + more <= count_);
      return Values{Select(
          exists & At(pass, Select(exists, beside + more - 1, place)).ComesBefore(own, sort_.order),
          more, before.front())};
    };
    const Value earlier =
        frame_.builder()
            .For(frame_.Size(0), pass + 1, frame_.Size(1), {frame_.Size(0)}, halve)
            .front();
    frame_.Store(lists_, Offset(pass + 1, (place & ~run) + earlier), own.index);
  }

  void Write(Value passes, Value number) {
    const Point point = line_.At(sort_.kernel.stages.back().axes.front(), number);
    const Value place = Locate(frame_, point, sort_.place.position).base;
    const DType dtype = sort_.place.dtype;
    const auto within = [&] {
      const Value index = At(passes, place).index;
      return sort_.gives_indices ? Values{index} : ElementAt(index).parts;
    };
    const auto beyond = [&] {
      return ConstantElement(frame_.builder(), dtype,
                             sort_.gives_indices ? int64_t{-1} : sort_.order.Worst(dtype))
          .parts;
    };
    StoreElement(frame_, point, {{sort_.store.site.buffer}, sort_.store.site.position},
                 {dtype, frame_.builder().If(place < count_, within, beyond)});
  }

  const Sorting& sort_;
  Frame frame_;
  Region lists_;
  Value count_;
  Point line_;
};

}  // namespace

LoweredLines LowerSort(const Kernel& kernel, const Target& target, int partials) {
  const Sorting sort(kernel);
  return target.device == Device::kCpu ? SortByRoutine(sort, partials)
                                       : GpuMergeSort(sort, target, partials).Run();
}

}  // namespace smelt::lines
