#include "base/units.hpp"

#include "gpuperf/error.hpp"
#include "support/catch.hpp"

namespace gpuperf {

TEST_CASE("quantities are parsed as people write them") {
  CHECK(parse_duration("10m").count() == 600);
  CHECK(parse_duration("1h 30min").count() == 5400);
  CHECK(parse_duration("2.5").count() == 2.5);
  CHECK(parse_bytes("4M") == 4 << 20);
  CHECK(parse_bytes("1.5 KiB") == 1536);
  CHECK(parse_bytes("2^33") == 1ULL << 33);
  CHECK(parse_percent("0.5%") == 0.005);
  for (const char* bad : {"", "m", "-1s", "10 parsecs", "nan"}) CHECK_THROWS_AS(parse_duration(bad), InputError);
  for (const char* bad : {"", "1.5", "4X", "2^64", "1e30T"}) CHECK_THROWS_AS(parse_bytes(bad), InputError);
  for (const char* bad : {"0.5", "-1%", "%"}) CHECK_THROWS_AS(parse_percent(bad), InputError);
}

TEST_CASE("quantities are shown in a readable unit") {
  CHECK(format_microseconds(0.0123) == "12.30 ns");
  CHECK(format_microseconds(999.99) == "1.000 ms");
  CHECK(format_duration(Seconds(200)) == "3 min 20 s");
  CHECK(format_bytes(3 << 19) == "1.5 MiB");
  CHECK(format_change(0.0123) == "+1.23%");
}

}  // namespace gpuperf
