#pragma once

#include "kernels/common/types.hpp"

namespace gpuperf::kernels {

/// Permutes the 16-byte chunks of lines of `line_bytes` so that a column of chunks covers all banks. It is the pattern
/// of the copy engine and of wgmma, and repeats every 1024 bytes.
GPUPERF_DEVICE constexpr u32 swizzled(u32 offset, int line_bytes) {
  return offset ^ (offset >> 7 & (line_bytes / 16 - 1)) << 4;
}

/// f32 goes to the tensor cores as two images of f16, a high and a low part.
GPUPERF_DEVICE constexpr int image_element_bytes(int element_bytes) { return element_bytes == 4 ? 2 : element_bytes; }

/// The k of one step: a line of the image.
GPUPERF_DEVICE constexpr int step_depth(int element_bytes) { return 128 / image_element_bytes(element_bytes); }

/// How one step of k of an operand's tile lies in shared memory for the tensor cores, whoever puts it there.
/// Lines follow the operand's contiguous dimension, so nothing is transposed. A k-major tile has one line for each
/// row. Any other is cut into panels of rows, each with one line for each k.
struct TileImage {
  int depth;
  int line_bytes;
  int line_elements;
  int lines_per_panel;
  int panels;
  int panel_bytes;
  int bytes;

  GPUPERF_DEVICE static constexpr TileImage of(int element_bytes, int rows, bool k_major) {
    const int depth = step_depth(element_bytes);
    const int image_bytes = image_element_bytes(element_bytes);
    const int line_bytes = k_major ? 128 : larger(power_of_two_factor(rows * image_bytes, 128), 32);
    const int line_elements = line_bytes / image_bytes;
    const int lines = k_major ? rows : depth;
    const int panels = k_major ? 1 : ceil_div(rows, line_elements);
    return {depth, line_bytes, line_elements, lines, panels, lines * line_bytes, panels * lines * line_bytes};
  }
};

}  // namespace gpuperf::kernels
