#include "probes/program/arguments.h"

#include <optional>

#include <CLI/CLI.hpp>

namespace meshci::probes {
namespace {

constexpr double kMaxTimeoutSeconds = 86400;

// The command line as typed. An option that was not given has no value.
struct Flags {
  std::optional<std::string> backend;
  std::optional<std::string> inject;
  std::optional<std::string> dump;
  double timeout_s = 120;
  bool json = false;
};

void declare(CLI::App& app, Flags& flags) {
  app.set_version_flag("--version", "meshci-probe " MESHCI_VERSION);
  app.footer(
      "Ranks come from RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT. Without the first two it runs as one rank.\n"
      "Exit status: 0 passed, 1 failed, 2 bad usage or variables, 3 could not run.");
  CLI::App* const probe = app.add_subcommand("ep-parity", "Compare experts spread over the ranks with one rank");
  probe->add_option("--backend", flags.backend, "auto, cuda or cpu (default: MESHCI_PROBE_BACKEND, else auto)")
      ->type_name("NAME");
  probe->add_option("--inject", flags.inject, "Plant a fault, to see the probe fail: unweighted-down-bias")
      ->type_name("FAULT");
  probe->add_option("--dump", flags.dump, "Write the inputs and the output as safetensors, on rank 0")
      ->type_name("FILE");
  probe->add_option("--timeout", flags.timeout_s, "The limit on each wait for another rank")
      ->type_name("SECONDS")
      ->capture_default_str();
  probe->add_flag("--json", flags.json, "Print the result as JSON, on rank 0");
}

std::optional<BackendChoice> backend_named(const std::string& name) {
  if (name == "auto") return BackendChoice::automatic;
  if (name == "cuda") return BackendChoice::cuda;
  if (name == "cpu") return BackendChoice::cpu;
  return std::nullopt;
}

std::variant<Arguments, Answer, BadInput> interpret(const Flags& flags, const Environment& environment) {
  // Read here because some versions of CLI11 ignore a bad variable, and a misspelt "cuda" must not pass on the CPU.
  const std::string variable = environment("MESHCI_PROBE_BACKEND");
  const std::string name = flags.backend.value_or(variable.empty() ? "auto" : variable);
  const auto backend = backend_named(name);
  if (!backend) {
    return BadInput{(flags.backend ? "--backend is '" : "MESHCI_PROBE_BACKEND is '") + name +
                    "'; it must be auto, cuda or cpu"};
  }
  if (flags.inject && *flags.inject != "unweighted-down-bias") {
    return BadInput{"--inject is '" + *flags.inject + "'; it must be unweighted-down-bias"};
  }
  if (!(flags.timeout_s > 0) || flags.timeout_s > kMaxTimeoutSeconds) {
    return BadInput{"--timeout must be above 0 and at most a day, in seconds"};
  }
  return Arguments{
      .backend = *backend,
      .json = flags.json,
      .timeout = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(flags.timeout_s)),
      .ep_parity = {.inject = flags.inject ? Fault::unweighted_down_bias : Fault::none, .dump = flags.dump}};
}

}  // namespace

std::variant<Arguments, Answer, BadInput> parse_arguments(int argc, const char* const* argv,
                                                          const Environment& environment) {
  CLI::App app("Checks one numerical property across the ranks of a job.", "meshci-probe");
  Flags flags;
  declare(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return Answer{std::string(version.what()) + "\n"};
  } catch (const CLI::CallForHelp&) {
    return Answer{app.help()};
  } catch (const CLI::ParseError& error) {
    return BadInput{std::string(error.what()) + "; see meshci-probe --help"};
  }
  if (app.get_subcommands().empty()) return BadInput{"name a probe: ep-parity"};
  return interpret(flags, environment);
}

}  // namespace meshci::probes
