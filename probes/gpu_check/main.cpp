// This program runs the probes on CUDA using only the core of probes/. scripts/gpu-check builds and runs it on machines
// that lack the libraries which meshci-probe needs.
#include <charconv>
#include <functional>
#include <map>

#include "probes/checks/collectives.h"
#include "probes/checks/ep_parity.h"
#include "probes/checks/kl.h"
#include "probes/checks/memory.h"
#include "probes/checks/process.h"
#include "probes/checks/train.h"
#include "probes/checks/verdict.h"
#include "probes/cuda/cuda_backend.h"
#include "probes/gpu_check/kl_kernel.h"

namespace meshci::probes {
namespace {

constexpr const char* kUsage =
    "Usage: meshci-gpu-check checks                 every probe, sound and with each fault that it survives\n"
    "       meshci-gpu-check stall|oom|crash        a fault on the last rank that ends the job\n"
    "       meshci-gpu-check time-kl TOKENS WORDS   the kl kernel's speed, as JSON\n";
// Ranks that share a GPU take turns on it, so each collective is slow.
constexpr std::size_t kSteps = 3;
constexpr std::chrono::seconds kTimeout{120};
// The ranks' start is not held to this, but their first step is.
constexpr std::chrono::seconds kStallTimeout{30};

struct Check {
  std::string name;
  bool passes;
  std::function<Report(Backend&)> run;
  bool names_last_rank = false;
};

// This takes far longer than the steps do.
ModelCheck check_model_once(Backend& backend, DType dtype) {
  static std::map<DType, ModelCheck> known;
  if (!known.contains(dtype)) known[dtype] = check_model(backend, dtype);
  return known[dtype];
}

Report train(Backend& backend, const MeshRequest& request, DType dtype, TrainFault fault) {
  const TrainOptions options{.mesh = std::get<Mesh>(lay_out(request, backend.world_size())),
                             .steps = kSteps,
                             .dtype = dtype,
                             .recompute = request.ep.has_value(),
                             .inject = {fault, backend.world_size() - 1, 1},
                             .model_check = check_model_once};
  return probe_train(backend, options, [](const std::string& /*line*/) {});
}

// Each size grows with the device, so that the steps take about as long on any.
Report memory(Backend& backend, std::optional<double> budget_gib, std::size_t vocabulary_factor = 1) {
  const std::size_t scale = backend.traits().processors;
  const ModelSizes sizes{.vocabulary = 512 * scale * vocabulary_factor,
                         .width = 8 * scale,
                         .layers = 4,
                         .heads = 4,
                         .kv_heads = 2,
                         .head_size = 2 * scale,
                         .inner = 32 * scale,
                         .sequence = 16 * scale};
  return probe_memory(backend, {sizes, {.dtype = DType::bf16}, {.microbatch = 2}, budget_gib});
}

void add_training(std::size_t ranks, DType dtype, std::vector<Check>& checks) {
  std::vector<std::pair<std::string, MeshRequest>> meshes{{"dp", {}}};
  if (ranks > 1) {
    meshes.insert(meshes.end(), {{"ddp", {.ddp = true}},
                                 {"tp", {.tp = ranks}},
                                 {"cp", {.cp = ranks}},
                                 {"pp", {.pp = ranks}},
                                 {"ep", {.ep = ranks}}});
  }
  for (const auto& mesh : meshes) {
    checks.push_back({"train " + mesh.first + " " + std::string(name_of(dtype)), true,
                      [=](Backend& b) { return train(b, mesh.second, dtype, TrainFault::none); }});
  }
}

std::vector<Check> checks_for(std::size_t ranks) {
  const std::size_t last = ranks - 1;
  const auto collectives = [=](CollectiveFault fault) {
    return [=](Backend& b) {
      const double mib = static_cast<double>(b.traits().processors) / 2;
      return probe_collectives(b, {.mib = mib, .iterations = 3, .inject = fault, .inject_rank = last});
    };
  };
  std::vector<Check> checks{
      {"kl kernel", true, check_kl_kernel},
      {"kl", true, [](Backend& b) { return probe_rotary_kl(b, false, {}); }},
      {"kl rope-bf16", false, [](Backend& b) { return probe_rotary_kl(b, true, {}); }},
      {"collectives", true, collectives(CollectiveFault::none)},
      {"collectives bit-flip", false, collectives(CollectiveFault::bit_flip), true},
      {"memory", true, [](Backend& b) { return memory(b, std::nullopt); }},
      {"memory over its budget", false, [](Backend& b) { return memory(b, 1e-4); }},
      {"memory over the device", false, [](Backend& b) { return memory(b, std::nullopt, 1 << 14); }},
      {"train nan", false, [](Backend& b) { return train(b, {}, DType::f32, TrainFault::nan); }}};
  if (ranks > 1) checks.push_back({"collectives slow-rank", false, collectives(CollectiveFault::slow_rank), true});
  for (const DType dtype : {DType::f32, DType::bf16}) {
    const auto add = [&](const std::string& suffix, EpFault fault, bool on_one_rank) {
      checks.push_back({"ep-parity " + std::string(name_of(dtype)) + suffix, fault == EpFault::none,
                        [=](Backend& b) { return probe_ep_parity(b, {dtype, {fault, last}}); }, on_one_rank});
    };
    add("", EpFault::none, false);
    add(" unweighted-down-bias", EpFault::unweighted_down_bias, false);
    add(" wrong-expert", EpFault::wrong_expert, true);
    add(" bit-flip", EpFault::bit_flip, true);
    add_training(ranks, dtype, checks);
  }
  return checks;
}

bool run_checks(Backend& backend) {
  const std::size_t ranks = backend.world_size();
  bool all_held = true;
  for (const Check& check : checks_for(ranks)) {
    const Report report = check.run(backend);
    const Sizes to_blame = check.names_last_rank && ranks > 1 ? Sizes{ranks - 1} : Sizes{};
    const bool held = report.passed() == check.passes && report.at_fault == to_blame;
    if (backend.rank() == 0)
      print(stdout, (held ? "as expected  " : "WRONG        ") + verdict_line(check.name, backend, report));
    all_held = share_verdict(backend.store(), held) && all_held;
  }
  return all_held;
}

std::size_t size_in(const std::string& text) {
  std::size_t size = 0;
  std::from_chars(text.data(), text.data() + text.size(), size);
  return size;
}

// Returns an empty function for an unknown command.
std::function<bool(Backend&)> command_of(const std::vector<std::string>& words) {
  if (words == std::vector<std::string>{"checks"}) return run_checks;
  const std::pair<std::string, TrainFault> faults[] = {
      {"stall", TrainFault::stall}, {"oom", TrainFault::oom}, {"crash", TrainFault::crash}};
  for (const auto& named : faults) {
    if (words == std::vector{named.first})
      return [=](Backend& b) { return train(b, {}, DType::f32, named.second).passed(); };
  }
  if (words.size() != 3 || words[0] != "time-kl" || size_in(words[1]) == 0 || size_in(words[2]) == 0) return {};
  return [=](Backend& backend) {
    print(stdout, report_json("time-kl", backend, time_kl_kernel(backend, size_in(words[1]), size_in(words[2]))));
    return true;
  };
}

int run(const std::vector<std::string>& words) {
  const auto command = command_of(words);
  const auto launch = read_launch(variable);
  if (!command || std::holds_alternative<BadInput>(launch)) {
    print(stderr, command ? std::get<BadInput>(launch).message + "\n" : kUsage);
    return kBadInput;
  }
  prepare_process("gpu-check");
  const TcpStore store(std::get<Launch>(launch),
                       {.wait = words[0] == "stall" ? kStallTimeout : kTimeout, .start = kTimeout});
  const auto backend = store.starting([&] { return open_cuda_backend(store, give_up); });
  try {
    const bool held = command(*backend);
    backend->synchronize();
    return share_verdict(store, held) ? kPassed : kFailed;
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

}  // namespace
}  // namespace meshci::probes

int main(int argc, char** argv) {
  try {
    return meshci::probes::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    meshci::probes::give_up(error.what());
  }
}
