#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <tl/expected.hpp>

namespace meshci {

// Something that the user gave is wrong. It is returned, never thrown, and ends a command with status 2.
struct InputError {
  std::string file;  // Empty if the fault is in no file.
  int line = 0;      // From 1; 0 if unknown.
  std::string message;
  std::string fix;
};

template <class T>
using Result = tl::expected<T, InputError>;

inline tl::unexpected<InputError> fail(InputError error) { return tl::make_unexpected(std::move(error)); }

// The machine or an outside program has failed. It is thrown, and ends a command with status 3.
class EnvironmentError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace meshci
