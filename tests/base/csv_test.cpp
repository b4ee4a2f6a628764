#include "base/csv.hpp"

#include <array>

#include "support/catch.hpp"

namespace gpuperf::test {
namespace {

CsvTable sizes_table(std::string_view text) {
  constexpr std::array<std::string_view, 2> required = {"size", "time_us"};
  return {text, "sizes.csv", required};
}

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
  const CsvTable table =
      sizes_table(GENERATE("size,time_us\n1024,1.5\n", "Run 3, Monday\r\n\r\nSIZE;Time us;;\r\n;;;\r\n1.024;1,5;;\r\n",
                           "size\ttime_us\r1 024\t1.5", "\"time_us\", \"size\"\n1.5E+00,\"1,024\"\ntime_us,size\n",
                           ",size,time_us\n,1024.0,1.5"));
  REQUIRE(table.rows().size() == 1);
  CHECK(table.integer(table.rows()[0], *table.find_column("size")) == 1024);
  CHECK(table.number(table.rows()[0], *table.find_column("time_us")) == 1.5);
}

TEST_CASE("quoted cells keep separators, quotes and line ends") {
  const auto rows = split_csv("\"a,\"\"b\"\"\nc\",d\ne\n", ',', "file");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].cells == std::vector<std::string>{"a,\"b\"\nc", "d"});
  CHECK(rows[1].line == 3);
}

TEST_CASE("a bad table is refused with its line and cause") {
  const auto first_size = [](std::string_view text) {
    const CsvTable table = sizes_table(text);
    return table.integer(table.rows().at(0), *table.find_column("size"));
  };
  CHECK_THROWS_WITH(first_size("size;time_us\n1,000;2"), contains("sizes.csv:2: size is '1,000', which could mean"));
  CHECK_THROWS_WITH(first_size("title\nsize,us\n1,2"), contains("sizes.csv:2: the header lacks 'time_us'"));
  CHECK_THROWS_WITH(first_size("size,time_us\n1,024,2"), contains("3 cells under a header of 2"));
  CHECK_THROWS_WITH(first_size("size,time_us\n\"1,2\n3,4"), contains(":2: a quote is never closed"));
  CHECK_THROWS_WITH(first_size("size,time_us,Size\n1,2,3"), contains("two columns"));
  CHECK_THROWS_WITH(first_size("size,time_us\n1.5,2"), contains("not a whole number"));
}

}  // namespace gpuperf::test
