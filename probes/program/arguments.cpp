#include "probes/program/arguments.h"

#include <array>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "common/core/probe_flags.h"
#include "common/core/text.h"

namespace meshci::probes {
namespace {

constexpr double kMaxTimeoutSeconds = 86400;
constexpr std::chrono::seconds kTimeout{120};
constexpr std::chrono::seconds kStartTimeout{600};
constexpr std::size_t kMaxSteps = 1'000'000;
constexpr const char* kRanksAndStatus =
    "Ranks come from RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT. Without the first two it runs as one rank.\n"
    "Exit status: 0 passed, 1 failed, 2 bad usage or input, 3 could not run.";

// What differs between the probes' help texts.
struct ProbeHelp {
  const char* name;
  const char* summary;
  const char* example;
  std::string faults;
  std::string default_dtype;
};

// Adds options to one probe, and passes over those that flags_of_probe does not give it. Each is read as text and
// converted here: CLI11's own conversions take 010 for eight, let NaN through a range, and are slow to compile.
class Options {
 public:
  Options(CLI::App& app, const ProbeHelp& help)
      : probe_(app.add_subcommand(help.name, help.summary)), flags_(flags_of_probe(help.name)) {
    probe_->footer(fmt::format("Example: meshci-probe {} {}\n\n{}", help.name, help.example, kRanksAndStatus));
  }

  bool takes(const std::string& flag) const { return flags_.contains(flag.substr(2)); }

  // These two do nothing unless the probe takes both flags.
  void needs(const std::string& flag, const std::string& other) {
    if (takes(flag) && takes(other)) probe_->get_option(flag)->needs(other);
  }
  void excludes(const std::string& flag, const std::string& other) {
    if (takes(flag) && takes(other)) probe_->get_option(flag)->excludes(other);
  }

  void heading(const std::string& text) { heading_ = text; }

  // `read` says what the value must be, if it is not that.
  void add(const std::string& flag, const std::string& type, const std::string& help,
           const std::function<std::optional<std::string>(const std::string&)>& read) {
    if (!takes(flag)) return;
    const auto convert = [flag, read](const std::string& value) {
      if (const auto wanted = read(value))
        throw CLI::ValidationError(fmt::format("{} is '{}'; it must be {}", flag, value, *wanted));
    };
    probe_->add_option_function<std::string>(flag, convert, help)->type_name(type)->group(heading_);
  }

  void text(const std::string& flag, const std::string& type, std::optional<std::string>& into,
            const std::string& help) {
    add(flag, type, help, [&into](const std::string& value) -> std::optional<std::string> {
      into = value;
      return std::nullopt;
    });
  }

  template <typename Number, typename Into>
  void number(const std::string& flag, Into& into, Number least, Number most, const std::string& help) {
    constexpr bool kWhole = std::is_integral_v<Number>;
    add(flag, kWhole ? "N" : "X", help, [=, &into](const std::string& value) -> std::optional<std::string> {
      const auto read = parse_number<Number>(value);
      if (!(read >= least && read <= most))
        return fmt::format("a {}number from {} to {}", kWhole ? "whole " : "", least, most);
      into = *read;  // NOLINT(bugprone-optional-value-conversion): only some `Into` are optional.
      return std::nullopt;
    });
  }

  template <typename Into>
  void count(const std::string& flag, Into& into, std::size_t least, std::size_t most, const std::string& help) {
    number(flag, into, least, most, help);
  }

  template <typename Value>
  void choice(const std::string& flag, std::optional<Value>& into,
              const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
    std::string names;
    for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
    add(flag, names, help, [=, &into](const std::string& value) -> std::optional<std::string> {
      for (const auto& [name, meaning] : choices) {
        if (name != value) continue;
        into = meaning;
        return std::nullopt;
      }
      return "one of " + names;
    });
  }

  // `opposite` turns it off.
  void flag(const std::string& flag, const std::string& opposite, auto& into, const std::string& help) {
    if (!takes(flag)) return;
    const std::string names = opposite.empty() ? flag : flag + ",!" + opposite;
    probe_->add_flag_function(names, [&into](std::int64_t count) { into = count > 0; }, help)->group(heading_);
  }

 private:
  CLI::App* probe_;
  std::set<std::string> flags_;
  std::string heading_ = "Options";
};

struct ParsedFlags {
  Arguments arguments;
  std::optional<std::string> backend;
  std::optional<std::chrono::milliseconds> timeout, start_timeout;
};

void add_timeout(Options& options, const char* flag, std::optional<std::chrono::milliseconds>& into, const char* help) {
  options.add(flag, "SECONDS", help, [&into](const std::string& value) -> std::optional<std::string> {
    const double seconds = parse_number<double>(value).value_or(0);
    const bool is_in_range = seconds > 0 && seconds <= kMaxTimeoutSeconds;
    if (!is_in_range) return "above 0 and at most a day, in seconds";
    into = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
    return std::nullopt;
  });
}

void add_common_flags(Options& options, ParsedFlags& parsed) {
  options.text("--backend", "auto|cuda|cpu", parsed.backend, "Default: MESHCI_PROBE_BACKEND, else auto");
  add_timeout(options, "--timeout", parsed.timeout,
              "The limit on each wait for another rank or the GPU (default: 120)");
  add_timeout(options, "--start-timeout", parsed.start_timeout,
              "The same while ranks join, load libraries and connect (default: --timeout if given, else 600)");
  options.flag("--json", "", parsed.arguments.json, "Print the result as JSON, on rank 0");
}

void add_settings(Options& options, Arguments& a, const ProbeHelp& help) {
  options.text("--reference", "FILE", a.reference, "Safetensors, with a tensor `logits`");
  if (options.takes("--reference")) options.text("--candidate", "FILE", a.candidate, "The same, of the same shape");
  options.number("--threshold", a.kl.threshold, 0.0, 1e6, "The limit on the largest KL (default: 5e-3)");
  options.count("--min-prefix", a.kl.min_prefix, 0, kMaxSteps, "How many greedy choices must agree, from the first");
  CollectivesOptions& c = a.collectives;
  options.number("--mib", c.mib, 1e-3, 16384.0, "Each rank's buffer (default: 128 on a GPU, 4 on a CPU)");
  options.count("--iterations", c.iterations, 1, kMaxSteps, "Timed calls of each (default: 10)");
  options.number("--min-busbw-gbps", c.min_busbw_gbps, 0.0, 1e6, "Fail below this bus bandwidth, in GB/s");
  options.number("--budget-gib", a.budget_gib, 1e-6, 1e6, "What a rank may use (default: what is free)");
  options.count("--steps", a.steps, 1, kMaxSteps, "Default: 30");
  options.choice<DType>("--dtype", a.dtype, {{"fp32", DType::f32}, {"bf16", DType::bf16}},
                        "Of weights and activations (default: " + help.default_dtype + ")");
  options.choice<Loss>("--loss", a.recipe.loss, {{"fp32-logits", Loss::fp32_logits}, {"chunked", Loss::chunked}},
                       "The one that is judged. Both are shown");
  options.choice<bool>("--attention", a.recipe.eager_attention, {{"tiled", false}, {"eager", true}},
                       "Eager keeps every layer's scores");
  options.flag("--reshard", "--no-reshard", a.recipe.reshard,
               "Drop gathered weights after the forward pass (the default)");
  options.text("--inject", "FAULT", a.inject, "Plant a fault, to see the probe fail: " + help.faults);
  options.count("--inject-rank", a.inject_rank, 0, kMaxWorldSize, "Where to plant it (default: the last rank)");
  options.count("--inject-step", a.inject_step, 0, kMaxSteps,
                "When to plant it, from 0 (default: halfway; the bias at 0)");
  options.text("--dump", "FILE", a.dump, "Write the inputs and the results, on rank 0");
  options.text("--config", "RECIPE", a.config, "A recipe with Automodel's keys. Flags outrank it");
  options.flag("--recompute", "--no-recompute", a.recipe.recompute, "Compute each layer again in the backward pass");
}

void add_groups(Options& options, Arguments& a) {
  options.heading("To check another program");
  options.text("--write-inputs", "FILE", a.write_inputs, "Only write inputs for it");
  options.text("--inputs", "FILE", a.inputs, "The inputs that it was given");
  if (options.takes("--inputs")) options.text("--candidate", "FILE", a.candidate, "What it computed from them");
  options.heading("The mesh");
  for (const MeshKey& key : kMeshKeys) {
    options.count(key.flag, a.recipe.mesh.*key.size, 1, key.most, std::string("As ") + key.key);
  }
  options.choice<bool>("--strategy", a.recipe.ddp, {{"fsdp2", false}, {"ddp", true}}, "Whether dp shards the weights");
  options.count("--ranks", a.ranks, 1, kMaxWorldSize, "The size of the job to measure a rank of");
  options.heading("The model");
  options.text("--model", "PATH", a.model, "A Hugging Face config.json, its folder, or a name in the local cache");
  for (const ModelKey& key : kModelKeys) {
    options.count(key.flag, a.recipe.model.*key.size, key.least, key.most, std::string("As ") + key.names.front());
  }
  options.count("--sequence", a.recipe.model.sequence, 1, kMaxSequence, "Tokens in a sequence");
}

void add_constraints(Options& options) {
  for (const char* flag : {"--inject-rank", "--inject-step"}) options.needs(flag, "--inject");
  for (const char* flag : {"--inputs", "--reference"}) {
    options.needs(flag, "--candidate");
    options.needs("--candidate", flag);
  }
  options.excludes("--inject", "--reference");
  if (!options.takes("--write-inputs")) return;
  options.excludes("--candidate", "--write-inputs");
  for (const char* flag : {"--inject", "--dump"}) {
    options.excludes("--candidate", flag);
    options.excludes("--write-inputs", flag);
  }
}

void add_probes(CLI::App& app, ParsedFlags& parsed) {
  const std::array<ProbeHelp, kProbes.size()> probes = {{
      {"ep-parity", "Compare experts spread over the ranks with one rank", "--inject unweighted-down-bias",
       "unweighted-down-bias, wrong-expert, bit-flip", "fp32, or the candidate's"},
      {"kl", "Compare two files of logits, or check rotary embeddings",
       "--reference hf.safetensors --candidate ours.safetensors", "rope-bf16"},
      {"memory", "Measure the peak memory of a training step", "--config recipe.yaml --budget-gib 80", "", "bf16"},
      {"train", "Train a small model on a mesh, and compare it with one rank", "--steps 10 --json",
       "stall, oom, crash, nan, unweighted-down-bias", "fp32"},
      {"collectives", "Check and time all-reduce and all-to-all", "--mib 16 --iterations 5", "bit-flip, slow-rank"},
  }};
  for (const ProbeHelp& help : probes) {
    Options options(app, help);
    add_common_flags(options, parsed);
    add_settings(options, parsed.arguments, help);
    add_groups(options, parsed.arguments);
    add_constraints(options);
  }
}

std::optional<BackendChoice> backend_named(const std::string& name) {
  if (name == "auto") return BackendChoice::automatic;
  if (name == "cuda") return BackendChoice::cuda;
  if (name == "cpu") return BackendChoice::cpu;
  return std::nullopt;
}

}  // namespace

std::variant<Arguments, Answer, BadInput> parse_arguments(int argc, const char* const* argv,
                                                          const Environment& environment) {
  CLI::App app("Checks one numerical or memory property across the ranks of a job.", "meshci-probe");
  app.set_version_flag("--version", "meshci-probe " MESHCI_VERSION);
  app.footer(fmt::format("Example: meshci-probe ep-parity\n\n{}", kRanksAndStatus));
  app.require_subcommand(0, 1);
  ParsedFlags parsed;
  add_probes(app, parsed);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return Answer{std::string(version.what()) + "\n"};
  } catch (const CLI::CallForHelp&) {
    return Answer{app.help()};
  } catch (const CLI::ParseError& error) {
    const std::string probe = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    return BadInput{fmt::format("{}; see meshci-probe {}--help", error.what(), probe)};
  }
  if (app.get_subcommands().empty()) return BadInput{"name a probe: ep-parity, kl, memory, train or collectives"};

  // Read here because some versions of CLI11 ignore a bad variable, and a misspelt "cuda" must not pass on the CPU.
  const std::string variable = environment("MESHCI_PROBE_BACKEND");
  const std::string name = parsed.backend.value_or(variable.empty() ? "auto" : variable);
  const auto backend = backend_named(name);
  if (!backend) {
    return BadInput{fmt::format("{} is '{}'; it must be auto, cuda or cpu",
                                parsed.backend ? "--backend" : "MESHCI_PROBE_BACKEND", name)};
  }
  Arguments& arguments = parsed.arguments;
  arguments.probe = app.get_subcommands().front()->get_name();
  arguments.backend = *backend;
  arguments.timeouts = {.wait = parsed.timeout.value_or(kTimeout),
                        .start = parsed.start_timeout.value_or(parsed.timeout.value_or(kStartTimeout))};
  return arguments;
}

}  // namespace meshci::probes
