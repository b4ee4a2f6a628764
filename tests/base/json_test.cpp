#include "base/json.hpp"

#include <cmath>

#include "support/catch.hpp"

namespace gpuperf {

TEST_CASE("JSON values are read by type") {
  const JsonDocument document(R"({"a": [1, -2.5e1, NaN, -Infinity], "b": {"c": "x\ny", "d": null}, "e": true})", "f");
  const JsonValue root = document.root();
  std::vector<double> numbers;
  for (const JsonValue element : root["a"]) numbers.push_back(element.number());
  REQUIRE(numbers.size() == 4);
  CHECK(numbers[1] == -25);
  CHECK(std::isnan(numbers[2]));
  CHECK(numbers[3] == -INFINITY);
  CHECK(root["b"]["c"].string() == "x\ny");
  CHECK_FALSE(root["b"].find("d"));
  CHECK(root["b"]["d"].size() == 0);
  CHECK(root["e"].boolean());
}

TEST_CASE("JSON errors give the line, also after escaped line ends") {
  const JsonDocument document("{\"a\": \"\\n\\n\\n\",\n \"b\": 1.5,\n \"c\": {}}", "f");
  CHECK_THROWS_WITH(document.root()["b"].integer(), test::contains("f:2: expected a whole number"));
  CHECK_THROWS_WITH(document.root()["c"]["d"], test::contains("f:3: the member 'd' is missing"));
  CHECK_THROWS_WITH(JsonDocument("{\n\"a\": [1,", "f"), test::contains("f:2: the JSON is cut short"));
  CHECK_THROWS_WITH(JsonDocument("{} {}", "f"), test::contains("more text follows"));
  CHECK_THROWS_WITH(JsonDocument(std::string(1'000'000, '['), "f"), test::contains("nested deeper"));
}

TEST_CASE("written JSON reads back the same") {
  JsonWriter json;
  json.begin_object().member("format", "kind").member("version", 2).member("text", "\"\\\x01é");
  json.key("list").array(std::vector{0.1, 1e-300});
  const JsonDocument document(json.finish(), "f");
  CHECK(document.root()["text"].string() == "\"\\\x01é");
  CHECK((*document.root()["list"].begin()).number() == 0.1);
  CHECK_NOTHROW(require_format(document.root(), "kind", 2));
  CHECK_THROWS_WITH(require_format(document.root(), "kind", 1), test::contains("kind version 2 is newer"));
}

}  // namespace gpuperf
