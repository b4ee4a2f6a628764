#include "stats/summary.hpp"

#include <cmath>
#include <vector>

#include "support/catch.hpp"

namespace gpuperf::stats {

TEST_CASE("summaries of a few numbers") {
  const std::vector<double> values = {8, 1, 4, 2};
  CHECK(median(values) == 3);
  CHECK(quantile(values, 0.25) == 1.75);
  CHECK(quantile(values, 1) == 8);
  CHECK(geometric_mean(values) == Approx(std::sqrt(8)));
  CHECK(standard_deviation(values) == Approx(3.0956959));
  CHECK(std::isnan(median({})));
}

TEST_CASE("a slow sample does not move the noise") {
  CHECK(relative_noise(std::vector<double>{98, 99, 100, 101, 5000}) == Approx(0.02 / 1.349).epsilon(1e-3));
}

TEST_CASE("a coarse timer's step shows in tied samples") {
  CHECK(timer_step(std::vector<double>{4, 4, 4, 4.03, 5, 5, 5, 5}) == 1);
  CHECK(timer_step(std::vector<double>{1, 2, 3, 4, 5, 6, 7, 8}) == 0);
}

}  // namespace gpuperf::stats
