#include "compiler/loops/split_vectors.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

namespace smelt::loops {
namespace {

// A rest of up to so many lanes is always padded.
constexpr int kFewPaddedLanes = 8;
// A masked store cannot be forwarded to a load, which makes it slow in memory that is read again. A
// longer rest is still worth padding from so many other instructions for each such access on. Set
// by tanh and by sums of rows of 13.
constexpr int kWorkPerMaskedAccess = 4;

bool IsOdd(Type type) { return !std::has_single_bit<unsigned>(type.lanes); }

// The buffers that the function both loads from and stores to, such as scratch.
std::set<int64_t> RereadBuffers(const Function& function) {
  std::set<int64_t> loaded;
  std::set<int64_t> reread;
  for (const Instruction& in : function) {
    if (in.opcode == Opcode::kLoad) loaded.insert(in.immediates.front());
  }
  for (const Instruction& in : function) {
    if (in.opcode == Opcode::kStore && loaded.contains(in.immediates.front()))
      reread.insert(in.immediates.front());
  }
  return reread;
}

bool Accesses(const Instruction& in, const std::set<int64_t>& buffers) {
  return (in.opcode == Opcode::kLoad || in.opcode == Opcode::kStore) &&
         buffers.contains(in.immediates.front());
}

int MostPaddedLanes(const Function& function, const std::set<int64_t>& reread,
                    const Target& target) {
  int balance = 0;
  for (const Instruction& in : function) {
    if (!IsOdd(in.type)) continue;
    if (in.opcode >= Opcode::kAdd && in.opcode <= Opcode::kConvert) ++balance;
    if (Accesses(in, reread)) balance -= kWorkPerMaskedAccess;
  }
  return target.has_mask_registers && balance >= 0 ? target.machine.vector_bytes / 4
                                                   : kFewPaddedLanes;
}

struct Piece {
  int first;
  int used;
  int lanes;
};

// A lane of one of the new function's values.
struct Lane {
  int value;
  int64_t position;
};

class Splitter {
 public:
  Splitter(const Function& function, const Target& target)
      : old_(function),
        target_(target),
        reread_(RereadBuffers(function)),
        most_padded_(MostPaddedLanes(function, reread_, target)) {}

  Function Run() && {
    for (const Instruction& instruction : old_) pieces_.push_back(Rewrite(instruction));
    return std::move(new_);
  }

 private:
  std::vector<Piece> PiecesOf(int lanes) const {
    std::vector<Piece> pieces;
    for (int first = 0; first < lanes; first += pieces.back().used) {
      // One lane would be a scalar.
      const auto rest = static_cast<unsigned>(std::max(lanes - first, std::min(lanes, 2)));
      const auto size =
          static_cast<int>(rest <= most_padded_ ? std::bit_ceil(rest) : std::bit_floor(rest));
      pieces.push_back({first, std::min(size, lanes - first), size});
    }
    return pieces;
  }

  int Append(Instruction instruction) {
    new_.push_back(std::move(instruction));
    return static_cast<int>(new_.size()) - 1;
  }

  std::vector<int> Rewrite(const Instruction& in) {
    if (!IsOdd(in.type) &&
        std::ranges::none_of(in.operands, [&](int id) { return IsOdd(old_[id].type); })) {
      return {Append(ForPiece(in, 0, in.type.lanes))};
    }
    if (in.opcode == Opcode::kAnyLane) return {AnyLane(in)};
    if (in.opcode == Opcode::kBitcast && in.type.lanes != old_[in.operands[0]].type.lanes)
      return Regroup(in);
    std::vector<int> results;
    for (const Piece& piece : PiecesOf(in.type.lanes)) {
      if (in.opcode == Opcode::kShuffle) {
        results.push_back(Shuffle(in, piece));
      } else if (in.opcode == Opcode::kLoad || in.opcode == Opcode::kStore ||
                 in.opcode == Opcode::kUncachedStore) {
        results.push_back(Access(in, results.size(), piece));
      } else {
        Instruction part = ForPiece(in, results.size(), piece.lanes);
        if (in.opcode == Opcode::kConstant && in.immediates.size() > 1) {
          part.immediates.assign(in.immediates.begin() + piece.first,
                                 in.immediates.begin() + piece.first + piece.used);
          part.immediates.resize(piece.lanes, in.immediates[piece.first]);
        }
        results.push_back(Append(std::move(part)));
      }
    }
    return results;
  }

  Instruction ForPiece(Instruction in, size_t piece, int lanes) const {
    in.type.lanes = lanes;
    for (int& operand : in.operands)
      operand = pieces_[operand][old_[operand].type.lanes == 1 ? 0 : piece];
    return in;
  }

  std::vector<Lane> LanesOf(int old_value) const {
    std::vector<Lane> lanes;
    const std::vector<Piece> pieces = PiecesOf(old_[old_value].type.lanes);
    for (size_t i = 0; i < pieces.size(); ++i) {
      for (int lane = 0; lane < pieces[i].used; ++lane)
        lanes.push_back({pieces_[old_value][i], lane});
    }
    return lanes;
  }

  int Pick(int a, int b, std::vector<int64_t> positions) {
    const Type type{new_[a].type.dtype, static_cast<int>(positions.size())};
    return Append({Opcode::kShuffle, type, {a, b}, std::move(positions)});
  }

  // The first `count` lanes, repeating the first where there are too few.
  int Resized(int value, int count) {
    const int lanes = new_[value].type.lanes;
    if (lanes == count) return value;
    std::vector<int64_t> positions(count);
    std::iota(positions.begin(), positions.begin() + std::min(lanes, count), 0);
    return Pick(value, value, std::move(positions));
  }

  // Takes in one source after another.
  int Collect(std::vector<Lane> lanes, int count) {
    lanes.resize(count, lanes.front());
    std::map<int, std::vector<int>> served_by;
    for (int lane = 0; lane < count; ++lane) served_by[lanes[lane].value].push_back(lane);
    std::optional<int> so_far;
    for (const auto& [source, served] : served_by) {
      std::vector<int64_t> positions(count, -1);
      std::vector<int64_t> blend(count);
      std::iota(blend.begin(), blend.end(), 0);
      for (int lane : served) {
        positions[lane] = lanes[lane].position;
        blend[lane] += count;
      }
      const int picked = Pick(source, source, std::move(positions));
      so_far = so_far ? Pick(*so_far, picked, std::move(blend)) : picked;
    }
    return *so_far;
  }

  int Shuffle(const Instruction& in, const Piece& piece) {
    std::vector<Lane> all = LanesOf(in.operands[0]);
    std::ranges::copy(LanesOf(in.operands[1]), std::back_inserter(all));
    std::vector<Lane> picked;
    for (int lane = 0; lane < piece.used; ++lane)
      picked.push_back(all[std::max<int64_t>(in.immediates[piece.first + lane], 0)]);
    return Collect(std::move(picked), piece.lanes);
  }

  int UsedLanes(const Piece& piece) {
    std::vector<int64_t> used(piece.used, 1);
    used.resize(piece.lanes);
    return Append({Opcode::kConstant, {DType::kBool, piece.lanes}, {}, used});
  }

  // Piece by piece, because LLVM may join masks one bit at a time.
  int AnyLane(const Instruction& in) {
    const std::vector<Piece> pieces = PiecesOf(old_[in.operands[0]].type.lanes);
    std::optional<int> any;
    for (size_t i = 0; i < pieces.size(); ++i) {
      int mask = pieces_[in.operands[0]][i];
      if (pieces[i].used < pieces[i].lanes)
        mask = Append({Opcode::kAnd, new_[mask].type, {mask, UsedLanes(pieces[i])}});
      const int own = Append({Opcode::kAnyLane, in.type, {mask}});
      any = any ? Append({Opcode::kOr, in.type, {*any, own}}) : own;
    }
    return *any;
  }

  std::vector<int> Regroup(const Instruction& in) {
    const std::vector<Lane> from = LanesOf(in.operands[0]);
    const int whole =
        Append({Opcode::kBitcast, in.type, {Collect(from, static_cast<int>(from.size()))}});
    std::vector<int> results;
    for (const Piece& piece : PiecesOf(in.type.lanes)) {
      std::vector<Lane> lanes;
      for (int lane = 0; lane < piece.used; ++lane) lanes.push_back({whole, piece.first + lane});
      results.push_back(Collect(std::move(lanes), piece.lanes));
    }
    return results;
  }

  // Without one, a padded piece takes an access for each bit of its length.
  bool GainsFromMask(const Instruction& access, const Piece& piece) const {
    const bool has_mask = access.operands.size() > (access.opcode == Opcode::kLoad ? 1 : 2);
    return target_.has_mask_registers && !has_mask && !std::has_single_bit<unsigned>(piece.used) &&
           (piece.used > kFewPaddedLanes || !Accesses(access, reread_));
  }

  int Access(const Instruction& in, size_t index, const Piece& piece) {
    const bool is_run = old_[in.operands[0]].type.lanes == 1;
    const bool gets_mask = is_run && GainsFromMask(in, piece);
    const int lanes = gets_mask ? piece.lanes : piece.used;
    Instruction access = ForPiece(in, index, lanes);
    for (size_t i = is_run ? 1 : 0; i < access.operands.size(); ++i)
      access.operands[i] = Resized(access.operands[i], lanes);
    if (is_run) {
      const int skipped =
          Append({Opcode::kConstant, {}, {}, {int64_t{piece.first} * ByteSize(in.type.dtype)}});
      access.operands[0] = Append({Opcode::kAdd, {}, {access.operands[0], skipped}});
    }
    if (gets_mask) access.operands.push_back(UsedLanes(piece));
    const int result = Append(std::move(access));
    if (in.opcode != Opcode::kLoad || lanes == piece.lanes) return result;
    // Zeros come free with the load, and keep LLVM from narrowing what follows back.
    std::vector<int64_t> positions(piece.lanes, piece.used);
    std::iota(positions.begin(), positions.begin() + piece.used, 0);
    return Pick(result, Append({Opcode::kConstant, new_[result].type, {}, {0}}),
                std::move(positions));
  }

  const Function& old_;
  const Target& target_;
  std::set<int64_t> reread_;
  unsigned most_padded_;
  Function new_;
  std::vector<std::vector<int>> pieces_;
};

}  // namespace

Function SplitOddVectors(const Function& function, const Target& target) {
  return Splitter(function, target).Run();
}

}  // namespace smelt::loops
