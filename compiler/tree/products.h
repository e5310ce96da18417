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

// The lengths of a product's pieces. The first two are its order.
struct ProductCuts {
  // Of the terms. Each is a multiple of the one before.
  int64_t block;
  int64_t bundle;
  // Of the terms. It is a multiple of the block.
  int64_t sheet;
  // Of the rows.
  int64_t band;
  int patch_rows;
  // Of the columns.
  int panel;
  // Whether the terms in one sweep are sure to be one bundle, and not none. It needs no total.
  bool is_one_bundle;
};

// Takes a product's sum out of the loops over a tile of rows and a block of columns, and runs it
// ahead of them, for the whole of both. Those loops then find the sums in scratch.
//
//   for bundle: for sheet: for band: for panel: for block: for patch: for term: ...
//
// A patch's sums stay in registers for a block. They are then added to the bundle's, in scratch.
void MultiplyInPatches(Schedule& schedule, const Product& product, const ProductCuts& cuts);

// Gives constants that the right side loads the order in which panels read them.
bool CanPack(const Kernel& kernel, const Product& product, ExprId load,
             const PatternBuffers& buffers);
void PackConstants(Schedule& schedule, const Product& product, PatternBuffers& buffers);

// How a side is read as it is copied.
struct Reading {
  // It is read along the terms where this is positive, and else along its kept axis.
  Dim goes_along_terms;
  // In a step of the copy, other than across a panel.
  int lanes;
};

// These compute a side once, into scratch: the right one for each sheet, in panels, and the left
// one for each band of a sheet.
void PackRight(Schedule& schedule, const Product& product, const Reading& reading);
void PackLeft(Schedule& schedule, const Product& product, const Reading& reading);

// Skips each band of results that the mask hides whole.
void SkipHiddenResults(Schedule& schedule, const Product& product, const Visibility& mask,
                       int lanes);

// Skips each band of a sheet where the left side is all zeros, and the right one is finite.
void SkipZeroTerms(Schedule& schedule, const Product& product, int lanes);

}  // namespace smelt::tree

#endif  // SMELT_COMPILER_TREE_PRODUCTS_H_
