#pragma once

#include <stdexcept>
#include <utility>

#include "probes/ranks/bad_input.h"

namespace meshci::probes {

// Bad input, on its way out of the readers of files. It never leaves `prepare_task`, which returns it as a BadInput.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `place` says where the input came from.
template <typename T>
T accepted(OrBadInput<T> result, const std::string& place) {
  if (const auto* bad = std::get_if<BadInput>(&result)) throw Refusal(place + bad->message);
  return std::get<T>(std::move(result));
}

}  // namespace meshci::probes
