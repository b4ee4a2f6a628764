#pragma once

#include "kernels/sort/format.hpp"
#include "sort/format.hpp"

namespace gpuperf::sort {

/// Calls `body.operator()<Size>()` for the one of `Sizes` that equals `size`.
template <int... Sizes, class Body>
void with_size(int size, const Body& body) {
  ((size == Sizes ? body.template operator()<Sizes>() : void()), ...);
}

/// Calls `body.operator()<KeyBytes, ValueBytes>()`.
template <class Body>
void with_sizes(Format format, const Body& body) {
  with_size<1, 2, 4, 8>(key_bytes(format), [&]<int KeyBytes>() {
    with_size<0, 1, 2, 4, 8, 16>(format.value_bytes,
                                 [&]<int ValueBytes>() { body.template operator()<KeyBytes, ValueBytes>(); });
  });
}

}  // namespace gpuperf::sort
