#pragma once

#include <stdexcept>
#include <utility>

#include "probes/ranks/bad_input.h"

namespace meshci::probes {

// The readers of files throw this for bad input. `prepare_task` catches it, and returns a BadInput.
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
