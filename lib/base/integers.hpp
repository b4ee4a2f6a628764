#pragma once

#include <concepts>
#include <type_traits>

namespace gpuperf {

template <std::integral Integer>
constexpr Integer divide_rounding_up(Integer value, std::type_identity_t<Integer> divisor) {
  return (value + divisor - 1) / divisor;
}

template <std::integral Integer>
constexpr Integer round_up(Integer value, std::type_identity_t<Integer> multiple) {
  return divide_rounding_up(value, multiple) * multiple;
}

}  // namespace gpuperf
