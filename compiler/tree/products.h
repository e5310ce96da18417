// The transformations for a product of a ProductKernel. They apply in the order of this file, after
// CutIntoBlocks on its columns and CutIntoTiles on its rows. Any but the first may be left out.

#ifndef SMELT_COMPILER_TREE_PRODUCTS_H_
#define SMELT_COMPILER_TREE_PRODUCTS_H_

#include <optional>
#include <vector>

#include "compiler/kernel/hidden_results.h"
#include "compiler/kernel/products.h"
#include "compiler/tree/pattern_buffers.h"
#include "compiler/tree/tree.h"

namespace smelt::tree {

// How a product is cut. The first two are its order, and the rest change no bit.
struct ProductCuts {
  // Of the terms. The second is a multiple of the first.
  int64_t block;
  int64_t bundle;
  // Of the rows.
  int64_t band;
  int patch_rows;
  // Of the columns.
  int panel;
  // Whether the terms in one sweep are sure to be one bundle, and not none. It needs no total.
  bool is_one_bundle;
  // As Pieces::peels_tail. The other patches then need not clamp their rows.
  bool peels_last_patch;
  // Whether each block goes across all panels, in place of each panel down all blocks.
  bool goes_across;
};

// Takes a product's sum out of the loops over a tile of rows and a block of columns, and runs it
// ahead of them, for the whole of both. Those loops then find the sums in scratch.
//
//   for bundle: for band: for panel: for block: for patch: for term: ...
//
// A patch's sums stay in registers for a block. They are then added to the bundle's, in scratch.
// A *sheet* is the right side's part of one bundle.
void MultiplyInPatches(Schedule& schedule, const Product& product, const ProductCuts& cuts);

// Gives constants that the right side loads the order in which panels read them.
bool CanPack(const Kernel& kernel, const Product& product, ExprId load,
             const PatternBuffers& buffers);
void PackConstants(Schedule& schedule, const Product& product, PatternBuffers& buffers);

// What a product's patches fetch, a few lines each, for an access that varies along two of its
// axes.
enum class Ahead : uint8_t {
  kNextBlock,    // Of either side, if each block goes across the panels.
  kNextBand,     // Of the left side.
  kNextColumns,  // Of the right side.
  kThisBand,     // Of a result.
};
void PrefetchInPatches(Schedule& schedule, const Product& product, const Site& site, DType dtype,
                       Ahead ahead, const SizeGuess& guess);

// With each term, a patch asks for some lines of the next block of a packed constant. So memory
// stays busy while later patches find the present block in cache. It is tuned for so many
// `patches`.
void PrefetchPanels(Schedule& schedule, const Product& product, int64_t patches);

// How a side is read as it is copied.
struct Reading {
  // It is read along the terms where this is positive, and else along its kept axis.
  Dim goes_along_terms;
  // In a step of the copy, other than across a panel.
  int lanes;
};

// These compute a side once, into scratch: the right one for each sheet, in panels, and the left
// one for each band of a bundle.
void PackRight(Schedule& schedule, const Product& product, const Reading& reading);
void PackLeft(Schedule& schedule, const Product& product, const Reading& reading);

// Skips each band of results that the mask hides whole.
void SkipHiddenResults(Schedule& schedule, const Product& product, const Visibility& mask,
                       int lanes);

// Skips the panels of a band where the left side is all zeros, and the right one is finite. If
// blocks go across the panels, it tests each block.
void SkipZeroTerms(Schedule& schedule, const Product& product, int lanes);

}  // namespace smelt::tree

#endif  // SMELT_COMPILER_TREE_PRODUCTS_H_
