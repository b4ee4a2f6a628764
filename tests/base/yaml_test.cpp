#include "base/yaml.hpp"

#include <fmt/format.h>

#include "support/catch.hpp"

namespace gpuperf::test {

TEST_CASE("YAML keeps lines, expands aliases and merges") {
  const ConfigNode root =
      parse_yaml("a: &base {x: 1, y: 2}\r\nb:\r\n  <<: *base\r\n  y: 3\r\nc:\r\nd: 1\r\nd: 2\r\n", "f");
  CHECK(root.at("b").at("x").as_integer() == 1);
  CHECK(root.at("b").at("y").as_integer() == 3);
  CHECK(root.at("b").at("y").line == 4);
  CHECK(root.at("c").is_null());
  CHECK(root.at("d").as_integer() == 2);
}

TEST_CASE("YAML that would lose data or grow without bound is refused") {
  CHECK_THROWS_WITH(parse_yaml("a: 1\nb: [1\nc: 2\n", "f"), contains("f:3: not valid YAML"));
  CHECK_THROWS_WITH(parse_yaml("a: [1]\na: [2]\n", "f"), contains("f:2: 'a' was given already at line 1"));
  CHECK_THROWS_WITH(parse_yaml("a: 1\n---\nb: 2\n", "f"), contains("f:2: a second YAML document"));
  CHECK_THROWS_WITH(parse_yaml("a:\n\tb: 1\n", "f"), contains("f:2: this line is indented with a tab"));
  CHECK_THROWS_WITH(parse_yaml("a: &a [*a]", "f"), contains("no anchor"));
  CHECK_THROWS_WITH(parse_yaml(std::string(100000, '['), "f"), contains("nested more than"));
  std::string doubling = "a0: &a0 [x]\n";
  for (int i = 1; i < 28; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  CHECK_THROWS_WITH(parse_yaml(doubling, "f"), contains("aliases expand"));
}

}  // namespace gpuperf::test
