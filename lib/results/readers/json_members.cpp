#include <cmath>

#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {

double spelled_number(JsonValue value) {
  if (value.is(JsonValue::Kind::null)) return std::nan("");
  const auto number = parse_number<double>(trimmed(value.text()));
  return number ? *number : value.number();
}

std::string_view text_or_empty(JsonValue object, std::string_view name) {
  const auto member = object.find(name);
  return member ? trimmed(member->text()) : "";
}

}  // namespace gpuperf::results::readers
