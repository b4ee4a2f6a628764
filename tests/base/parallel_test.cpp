#include "base/parallel.hpp"

#include <stdexcept>
#include <vector>

#include "support/catch.hpp"

namespace gpuperf::test {

TEST_CASE("nested parallel loops visit every index once") {
  constexpr std::size_t side = 50;
  std::vector<int> visits(side * side);
  const auto visit_row = [&](std::size_t row) { parallel_for(side, [&](std::size_t i) { ++visits[row * side + i]; }); };
  parallel_for(side, visit_row, 4);
  CHECK(visits == std::vector<int>(side * side, 1));
}

TEST_CASE("an exception in a parallel loop reaches the caller") {
  const auto fail_once = [](std::size_t i) {
    if (i == 7) throw std::runtime_error("seven");
  };
  CHECK_THROWS_WITH(parallel_for(100, fail_once, 4), "seven");
}

}  // namespace gpuperf::test
