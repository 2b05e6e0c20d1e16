// The command line as typed. What was not given has no value.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "probes/checks/collectives.h"
#include "probes/checks/kl.h"
#include "probes/program/recipe.h"
#include "probes/ranks/launch.h"
#include "probes/ranks/tcp_store.h"

namespace meshci::probes {

enum class BackendChoice { automatic, cuda, cpu };

struct Arguments {
  std::string probe;
  BackendChoice backend = BackendChoice::automatic;
  bool json = false;
  Timeouts timeouts{};

  std::optional<DType> dtype;
  std::optional<std::string> inject;
  std::optional<std::size_t> inject_rank, inject_step;
  std::optional<std::string> dump, write_inputs, inputs, reference, candidate;
  KlLimits kl;
  CollectivesOptions collectives;

  std::optional<std::string> config, model;
  // These outrank the two files.
  Recipe recipe;
  std::size_t steps = 30;
  std::optional<std::size_t> ranks;
  std::optional<double> budget_gib;
};

// The answer to --help or --version.
struct Answer {
  std::string text;
};

std::variant<Arguments, Answer, BadInput> parse_arguments(int argc, const char* const* argv,
                                                          const Environment& environment);

}  // namespace meshci::probes
