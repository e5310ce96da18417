#include "compiler/gpu/schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/gpu/machine.h"
#include "compiler/gpu/survey.h"
#include "compiler/gpu/teams.h"
#include "compiler/gpu/widths.h"
#include "compiler/kernel/axis_order.h"
#include "compiler/reducers/reducer.h"

namespace smelt::gpu {
namespace {

// The choices that fix the order of a reduction. Variants that differ by a kept size share them.
struct Sharing {
  Teams teams;
  int64_t most_chunks = 1;
  int64_t fewest_chunk_steps = 1;
  Teams merge_teams;
};

Sharing ChooseSharing(const Survey& survey, const Widths& widths) {
  Sharing sharing{ChooseTeams(survey, widths)};
  const auto steps = [&](StageId id) {
    return std::ceil(survey.Elements(id) / widths.Of(survey.stage(id)) /
                     sharing.teams[survey.depths[id]].size);
  };
  const std::vector<StageId>& path = survey.main_path;
  if (survey.kernel.HasColumnReductions()) {
    double columns = 1;
    for (const StageId id : survey.kernel.root().children)
      columns = std::max(columns, survey.HasColumnReductions(id) ? survey.Elements(id) : 1);
    sharing.merge_teams = ChooseMergeTeams(columns, kMostColumnChunks);
  } else if (survey.kernel.IsSingleSweep() && !ReusesShortRow(survey)) {
    // Symbolic rows may be many, and then short chunks would only cost.
    const bool has_fixed_rows = survey.kernel.PointCount(survey.kernel.root().axes).is_constant();
    const double fewest = std::ceil(kFewestChunkSteps * (has_fixed_rows ? 1 : 2) /
                                    (path.size() > 2 ? steps(path[2]) : 1));
    sharing.fewest_chunk_steps = static_cast<int64_t>(fewest);
    // A symbolic length may be far above its guess. If it is short, it makes fewer chunks anyway.
    const Dim length = survey.kernel.PointCount(survey.stage(path[1]).axes);
    const bool is_unbounded = survey.guess.Limit(length).value_or(kLong.most) == kLong.most;
    const double allowed = is_unbounded ? kAmpleThreadBlocks : steps(path[1]) / fewest;
    sharing.most_chunks =
        static_cast<int64_t>(std::max(1.0, std::min(kAmpleThreadBlocks / steps(kRoot), allowed)));
    sharing.merge_teams = ChooseMergeTeams(survey.Elements(kRoot), sharing.most_chunks);
  }
  return sharing;
}

class Scheduler {
 public:
  Scheduler(const Survey& survey, const Widths& widths, const Sharing& sharing)
      : survey_(survey),
        widths_(widths),
        sharing_(sharing),
        schedule_{.kernel = survey.kernel, .teams = sharing.teams, .condition = widths.condition} {}

  Schedule Run() && {
    const auto stages = static_cast<StageId>(survey_.kernel.stages.size());
    for (StageId id = 0; id < stages; ++id)
      schedule_.stages.push_back({survey_.depths[id], widths_.Of(survey_.stage(id))});
    SplitOffLanes(widths_, schedule_);
    for (StageId id = 0; id < stages; ++id) schedule_.stages[id].unroll = ChooseUnroll(id);
    ChooseChunks();
    for (StageId id = 1; id < stages; ++id) ChooseBlocks(id);
    PlaceRowBuffers();
    ChooseHints();
    return std::move(schedule_);
  }

 private:
  int Lanes(StageId id) const {
    return schedule_.stages[id].width * (id == kRoot ? 1 : Lanes(survey_.parents[id]));
  }

  int ChooseUnroll(StageId id) const {
    if (!survey_.stage(id).children.empty()) return 1;
    const double steps =
        survey_.Elements(id) / schedule_.stages[id].width / schedule_.TeamOf(id).size;
    const bool is_static = schedule_.PointCount(id).is_constant();
    const double most = id != kRoot ? steps : is_static ? steps / kFewThreadBlocks : kMostUnrolled;
    const int bytes = Lanes(id) * std::max(survey_.BytesLoaded(id), 4);
    const int cost = Lanes(id) * survey_.work.stages[id].cost;
    int unroll = kMostUnrolled;
    while (unroll > 1 &&
           (unroll > most || unroll * bytes > kBytesInFlight || unroll * cost > kMostUnrolledCost))
      unroll /= 2;
    return unroll;
  }

  void ChooseChunks() {
    const auto cut = [&](StageId id, const Dim& steps) {
      const Dim length = steps * schedule_.TeamOf(id).size;
      const Dim count = Max(CeilDiv(schedule_.PointCount(id), length), 1);
      schedule_.chunks = {length, count, sharing_.merge_teams};
    };
    const auto steps_for = [&](StageId id, int64_t chunks, int64_t multiple) {
      const int64_t points = chunks * multiple * schedule_.TeamOf(id).size;
      return Max(CeilDiv(schedule_.PointCount(id), points), 1) * multiple;
    };
    if (survey_.kernel.HasColumnReductions()) {
      // A thread's rows make one block of the reducers.
      cut(kRoot, Min(steps_for(kRoot, kMostColumnChunks, schedule_.stages[kRoot].unroll),
                     kAccurateBlockSteps));
    } else if (sharing_.most_chunks > 1) {
      const StageId child = survey_.main_path[1];
      const int multiple = survey_.stage(child).children.empty() ? kMostUnrolled : 1;
      cut(child,
          Max(steps_for(child, sharing_.most_chunks, multiple), sharing_.fewest_chunk_steps));
      if (schedule_.chunks->count == 1) schedule_.chunks.reset();
    }
  }

  void ChooseBlocks(StageId id) {
    StageSchedule& own = schedule_.stages[id];
    const Stage& stage = survey_.stage(id);
    const int64_t team = schedule_.TeamOf(id).size;
    const bool is_cut = schedule_.chunks && survey_.kernel.IsSingleSweep() && own.depth == 1;
    const std::optional<int64_t> elements =
        is_cut ? (schedule_.chunks->length * own.width).constant()
               : survey_.guess.Limit(survey_.kernel.PointCount(stage.axes));
    const int64_t most_steps = std::min(survey_.work.stages[id].block_steps, kMostBlockSteps);
    if (!elements || *elements > std::min(kMostNarrowElements, most_steps * team * own.width))
      own.block_steps = most_steps;

    const std::optional<int64_t> steps = CeilDiv(schedule_.PointCount(id), team).constant();
    if (!steps || is_cut || !stage.children.empty()) return;
    own.is_held = survey_.HasColumnReductions(id) ||
                  (!own.block_steps && *steps <= MostHeldElements(survey_, id) / Lanes(id));
    if (own.is_held) own.unroll = static_cast<int>(*steps);
  }

  void ChooseHints() {
    const std::vector<StageId>& path = survey_.main_path;
    if (path.size() != 2) return;
    if (survey_.kernel.HasColumnReductions()) {
      schedule_.prefetches_rows =
          survey_.Elements(path[1]) * schedule_.teams[0].size <= kMostPrefetchedElements;
    } else if (survey_.kernel.IsSingleSweep() &&
               ThreadBlockSize(schedule_.teams) == kThreadBlockSize &&
               survey_.work.stages[path[1]].state_parts <= kMostCheapStateParts) {
      schedule_.resident_blocks = kRegistersOfProcessor / kRegistersOfCheapSweep / kThreadBlockSize;
    }
  }

  // In shared memory if the thread block's rows fit. Otherwise all rows get a place in device
  // memory.
  void PlaceRowBuffers() {
    Kernel& kernel = schedule_.kernel;
    if (kernel.row_buffers.empty()) return;
    Dim rows = schedule_.teams[0].size;
    int slots = 0;
    for (const Team& team : schedule_.teams) {
      if (team.size > 1) slots = std::max(slots, ExchangeSlots(schedule_.teams, team));
    }
    int total_bytes = kernel.HasColumnReductions() ? kMostTotalBytes : 0;
    for (StageId id = 0; id < std::ssize(kernel.stages); ++id)
      total_bytes = std::max(total_bytes, Lanes(id) * survey_.work.stages[id].total_bytes);
    Dim bytes = slots * total_bytes;
    for (const RowBuffer& buffer : kernel.row_buffers)
      bytes += (rows * buffer.length * ByteSize(buffer.dtype)) + kCacheLine;
    Affine row = kernel.FlatIndex(kernel.root().axes);
    if (bytes.is_constant() && *bytes.constant() <= kMostSharedBytes) {
      schedule_.first_row_axis = static_cast<AxisId>(kernel.extents.size());
      kernel.extents.emplace_back(1);
      row = row + Affine::OfAxis(*schedule_.first_row_axis, -1);
    } else {
      rows = schedule_.PointCount(kRoot);
    }
    const bool interleaves = schedule_.teams[0].stride == 1;
    const auto place = [&](int id, Affine& position) {
      const RowBuffer& buffer = kernel.row_buffers[id];
      position = interleaves ? position * rows + row * ByteSize(buffer.dtype)
                             : position + row * (buffer.length * ByteSize(buffer.dtype));
    };
    for (Expr& expr : kernel.exprs) {
      if (expr.kind == Expr::Kind::kLoadRow) place(expr.target, expr.position);
    }
    for (Stage& stage : kernel.stages) {
      for (Store& store : stage.stores) {
        if (store.site.in_row_buffer) place(store.site.buffer, store.site.position);
      }
    }
    for (RowBuffer& buffer : kernel.row_buffers) buffer.length *= rows;
  }

  const Survey& survey_;
  const Widths& widths_;
  const Sharing& sharing_;
  Schedule schedule_;
};

std::vector<Schedule> SchedulesByWidth(const Kernel& kernel, const SizeGuess& guess,
                                       bool is_short) {
  const Survey survey(kernel, guess);
  Widths widths = ChooseWidths(survey);
  if (is_short) widths = WithoutAssumption(std::move(widths), kernel);
  const Sharing sharing = ChooseSharing(survey, widths);
  std::vector<Schedule> schedules = {Scheduler(survey, widths, sharing).Run()};
  if (widths.assumed)
    schedules.push_back(Scheduler(survey, WithoutAssumption(widths, kernel), sharing).Run());
  return schedules;
}

// Only a reduced size may choose among teams: a row's bits must not depend on how many there are.
std::optional<Dim> SymbolicReducedSize(const Kernel& kernel) {
  for (size_t id = 1; id < kernel.stages.size(); ++id) {
    const Stage& stage = kernel.stages[id];
    Dim size = kernel.PointCount(stage.axes);
    if (!stage.reductions.empty() && !size.is_constant()) return size;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Schedule> ChooseSchedules(Kernel kernel, const SizeGuess& guess) {
  OrderAxes(kernel, guess);
  const std::optional<Dim> size = SymbolicReducedSize(kernel);
  if (!size) return SchedulesByWidth(kernel, guess, /*is_short=*/false);
  std::vector<Schedule> schedules =
      SchedulesByWidth(kernel, guess.Assuming(*size, kLong.likely, kLong.most), false);
  const int64_t least = size->Evaluate([](absl::string_view) { return 1; }).value_or(0);
  for (const auto& [likely, most] : kShorter) {
    if (least > likely) break;
    std::vector<Schedule> limited =
        SchedulesByWidth(kernel, guess.Assuming(*size, likely, most), most <= kLongestNarrowRow);
    for (Schedule& schedule : limited)
      schedule.condition = Min(schedule.condition, most + 1 - *size);
    schedules.insert(schedules.begin(), limited.begin(), limited.end());
  }
  return schedules;
}

std::string ToString(const Schedule& schedule) {
  std::vector<std::string> parts;
  for (StageId id = 0; id < std::ssize(schedule.stages); ++id) {
    const StageSchedule& stage = schedule.stages[id];
    if (schedule.kernel.stages[id].axes.empty()) continue;
    const int threads = schedule.TeamOf(id).size;
    parts.push_back(absl::StrCat("[", schedule.PointCount(id).ToString(),
                                 stage.width > 1 ? absl::StrCat(" x ", stage.width, " lanes") : "",
                                 "] by ", threads, threads == 1 ? " thread" : " threads",
                                 stage.is_held ? ", in registers" : ""));
  }
  if (schedule.chunks) parts.emplace_back("in chunks");
  if (schedule.first_row_axis) parts.emplace_back("rows in shared memory");
  return parts.empty() ? "one element" : absl::StrJoin(parts, "; ");
}

}  // namespace smelt::gpu
