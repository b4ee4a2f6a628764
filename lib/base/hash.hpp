#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuperf {

inline constexpr std::size_t content_hash_length = 32;

/// 128 bits in hexadecimal. It tells contents apart and notices damage; it is no defence against forgery.
std::string content_hash(std::string_view content);

}  // namespace gpuperf
