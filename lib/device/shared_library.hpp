#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuperf {

/// A vendor's library, opened at run time. It is never closed: these libraries keep threads and exit handlers.
class SharedLibrary {
 public:
  /// The first of `file_names` that opens, from the loader's search path or else from the usual toolkit folders.
  static std::optional<SharedLibrary> open(const std::vector<std::string>& file_names);

  /// Points `function` at the symbol. Throws MachineError if the library lacks it.
  template <class Function>
  void bind(Function*& function, std::string_view symbol) const {
    function = reinterpret_cast<Function*>(required_symbol(symbol));
  }

  /// As bind, but leaves null if the library lacks it.
  template <class Function>
  void bind_if_present(Function*& function, std::string_view symbol) const {
    function = reinterpret_cast<Function*>(find_symbol(symbol));
  }

  /// Where the loader found it.
  std::string path() const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* find_symbol(std::string_view symbol) const;
  void* required_symbol(std::string_view symbol) const;

  void* handle_;
};

}  // namespace gpuperf
