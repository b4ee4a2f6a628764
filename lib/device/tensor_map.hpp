#pragma once

#include <cstdint>

#include "device/driver.hpp"

namespace gpuperf {

/// How Hopper's copy engine moves a matrix to and from shared memory: in boxes of some elements of some lines.
struct MatrixBoxes {
  int element_bytes;  ///< 2 or 4.
  std::int64_t line_elements;
  std::int64_t lines;
  std::int64_t ld;
  int box_elements;  ///< 16, 32, 64 or 128 bytes of them, which is also the width of the swizzle.
  int box_lines;
};

/// Fills the 128 bytes at `map`, which are aligned to 64. The map is for no buffer in particular: its last two
/// coordinates give the matrix's address, in units of 16 bytes and of 4 GiB.
void encode_tensor_map(const driver::Api& api, const MatrixBoxes& boxes, void* map);

}  // namespace gpuperf
