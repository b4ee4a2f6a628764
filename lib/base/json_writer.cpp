#include <fmt/format.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/json.hpp"

namespace gpuperf {

void JsonWriter::separate() {
  if (std::exchange(after_key_, false) || closers_.empty()) return;
  if (!std::exchange(first_in_container_, false)) text_ += ',';
  if (closers_.size() <= expanded_depth_) text_.append("\n").append(2 * closers_.size(), ' ');
}

JsonWriter& JsonWriter::literal(std::string_view text) {
  separate();
  text_ += text;
  return *this;
}

JsonWriter& JsonWriter::open(char opener, char closer) {
  literal({&opener, 1});
  closers_ += closer;
  first_in_container_ = true;
  return *this;
}

JsonWriter& JsonWriter::end() {
  const bool empty = std::exchange(first_in_container_, false);
  if (!empty && closers_.size() <= expanded_depth_) text_.append("\n").append(2 * (closers_.size() - 1), ' ');
  text_ += closers_.back();
  closers_.pop_back();
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += closers_.size() <= expanded_depth_ ? ": " : ":";
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  std::string valid;
  if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; })) text = valid = as_valid_utf8(text);
  thread_local rapidjson::StringBuffer quoted;
  quoted.Clear();
  rapidjson::Writer<rapidjson::StringBuffer>(quoted).String(text.empty() ? "" : text.data(),
                                                            static_cast<unsigned>(text.size()));
  return literal({quoted.GetString(), quoted.GetSize()});
}

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  std::array<char, 32> digits{};
  return literal({digits.data(), fmt::format_to(digits.data(), "{}", number)});
}

std::string JsonWriter::finish() {
  while (!closers_.empty()) end();
  text_ += '\n';
  return std::move(text_);
}

}  // namespace gpuperf
