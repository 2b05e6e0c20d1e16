#include "probes/checks/memory.h"

#include <algorithm>
#include <set>

#include "probes/checks/verdict.h"
#include "probes/model/trainer.h"
#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

using std::to_string;

// Two steps are run, since the second is the first to have AdamW's state in memory.
constexpr std::size_t kSteps = 2;
// A peak above this share is a warning, since it leaves out the allocator's waste, and a longer batch may come.
constexpr double kLowHeadroom = 0.8;
constexpr std::size_t kVariants = 4;

double gib(std::size_t bytes) { return static_cast<double>(bytes) / kGib; }

struct Outcome {
  Usage usage;
  bool refused = false;  // The step then stopped at usage.last.

  bool fits() const { return !refused && !usage.first_over_budget; }
  std::pair<bool, std::size_t> severity() const { return {refused, usage.peak()}; }
};

struct Measured {
  DeviceMemory before_links;
  DeviceMemory with_links;
  std::size_t budget = 0;
  std::size_t reserved = 0;
  std::array<Outcome, kVariants> outcomes;

  double headroom_gib() const { return gib(budget) - gib(outcomes[0].usage.peak()); }
};

// The chosen method comes first.
std::array<Method, kVariants> variants_of(const Method& chosen) {
  std::array<Method, kVariants> variants{chosen, chosen, chosen, chosen};
  const Loss other_loss = chosen.loss == Loss::chunked ? Loss::fp32_logits : Loss::chunked;
  variants[1].loss = variants[3].loss = other_loss;
  variants[2].recompute = variants[3].recompute = !chosen.recompute;
  return variants;
}

// cuBLAS takes its workspace at its first product.
void warm_products(Backend& backend, DType dtype) {
  const Buffer square = filled(backend, dtype, 64, 64, 0);
  product_of(backend, square, false, square, false);
}

// Each kind of call may take another of NCCL's algorithms, and so other buffers.
void warm_group(Backend& backend, Group& group, bool with_every_peer) {
  constexpr std::size_t kRows = 1024;
  const Sizes shares(group.size(), parts_needed(kRows, group.size()));
  const Buffer x = filled(backend, DType::f32, group.size() * shares[0], kRows, 0);
  group.all_reduce(x, x);
  all_gather(backend, group, reduce_scatter(backend, group, x));
  if (with_every_peer) all_to_all(backend, group, x, shares, shares);
}

// NCCL makes its buffers when a link is first used.
void warm_links(Backend& backend, const Mesh& mesh) {
  const bool has_mesh = mesh.size() <= backend.world_size();
  warm_group(backend, backend.world(), !has_mesh);
  if (!has_mesh) return;
  const Place place = connect_mesh(backend, mesh);
  for (Group* group : {place.ep, place.pipeline}) warm_group(backend, *group, true);
  for (Group* group : {place.tp, place.cp, place.whole.shards, place.whole.replicas, place.cut_by_tp.replicas,
                       place.cut_by_ep.shards}) {
    warm_group(backend, *group, false);
  }
}

Outcome measure_steps(Backend& backend, const MemoryOptions& options, const Method& method, std::size_t budget,
                      std::size_t limit) {
  // More rounds or microbatches would only repeat these allocations. 1F1B keeps at most pp microbatches in flight.
  Mesh mesh = options.mesh;
  mesh.rounds = std::min<std::size_t>(mesh.rounds, 2);
  mesh.microbatches = std::min(mesh.microbatches, mesh.pp);

  Outcome worst;
  // The first stage holds the most microbatches, and the last the logits.
  for (const std::size_t stage : std::set<std::size_t>{0, mesh.pp - 1}) {
    Outcome outcome;
    backend.memory_tracker().restart(budget, limit);
    try {
      const StandalonePlace standalone(backend, mesh, stage * mesh.stage_size());
      Trainer trainer(backend, options.sizes, method, mesh, standalone.place());
      for (std::size_t step = 0; step < kSteps; ++step) trainer.train(step);
    } catch (const OutOfMemory&) {
      outcome.refused = true;
    }
    backend.synchronize();
    outcome.usage = backend.memory_tracker().usage();
    if (outcome.severity() > worst.severity()) worst = outcome;
  }
  backend.memory_tracker().restart();
  return worst;
}

Measured measure(Backend& backend, const MemoryOptions& options) {
  warm_products(backend, options.method.dtype);

  Measured measured{.before_links = backend.memory()};
  warm_links(backend, options.mesh);
  measured.with_links = backend.memory();
  // No rank may start to allocate until every rank that shares its device has read the free memory.
  backend.store().exchange("");

  // Some memory is held back, since a kernel is loaded at its first launch and that must not fail on a full GPU.
  const std::size_t reserve = backend.traits().is_gpu ? measured.with_links.free / 256 : 0;
  const std::size_t limit = (measured.with_links.free - reserve) / backend.traits().sharers;
  measured.budget = options.budget_gib ? static_cast<std::size_t>(*options.budget_gib * kGib) : limit;
  const auto variants = variants_of(options.method);
  for (std::size_t i = 0; i < kVariants; ++i) {
    measured.outcomes[i] = measure_steps(backend, options, variants[i], measured.budget, limit);
    if (i == 0) measured.reserved = backend.memory().most_reserved;
  }
  return measured;
}

Row row_of(const Method& method, const Outcome& outcome) {
  Row row{{"loss", std::string(method.loss == Loss::chunked ? "chunked" : "fp32-logits")},
          {"recompute", method.recompute},
          {"fits", outcome.fits()},
          {"finished", !outcome.refused},
          {"peak_gib", gib(outcome.usage.peak())}};
  for (std::size_t phase = 0; phase < kPhaseNames.size(); ++phase) {
    row.push_back({std::string(kPhaseNames[phase]) + "_gib", gib(outcome.usage.peak_of_phase[phase])});
  }
  return row;
}

std::string remedy_of(const Method& chosen, const Measured& measured) {
  const auto variants = variants_of(chosen);
  for (std::size_t i = 1; i < kVariants; ++i) {
    if (!measured.outcomes[i].fits()) continue;
    return std::string("; it fits with the ") + (variants[i].loss == Loss::chunked ? "chunked" : "fp32-logits") +
           " loss and " + (variants[i].recompute ? "" : "no ") + "recomputation";
  }
  return "";
}

void add_refusal(const Method& chosen, const Measured& measured, Report& report) {
  const Usage& usage = measured.outcomes[0].usage;
  const Request request = usage.first_over_budget.value_or(usage.last);
  const std::string phase(kPhaseNames[static_cast<std::size_t>(request.phase)]);
  report.failure = "in the " + phase + " phase a request of " + size_text(request.bytes) + ", with " +
                   size_text(request.held) + " in use, did not fit " +
                   (usage.first_over_budget ? "the budget" : "the device") + remedy_of(chosen, measured);
  report.details.insert(report.details.end(), {{"request_gib", gib(request.bytes)}, {"request_phase", phase}});
  if (measured.outcomes[0].refused) report.warnings.emplace_back("the device ran out, so the true peak is higher");
}

Report report_of(const MemoryOptions& options, const Measured& measured, bool is_gpu) {
  const Outcome& chosen = measured.outcomes[0];
  const double peak_gib = gib(chosen.usage.peak());
  Report report{.headline = {{"peak_gib", peak_gib},
                             {"budget_gib", gib(measured.budget)},
                             {"headroom_gib", measured.headroom_gib()}},
                .details = {{"reserved_gib", gib(measured.reserved)},
                            {"mesh_ranks", options.mesh.size()},
                            {"dtype", std::string(name_of(options.method.dtype))}},
                .tables = {{"model", {}}, {"variants", {}}}};
  Row& device = is_gpu ? report.headline : report.details;
  device.insert(device.end(),
                {{"free_gib", gib(measured.with_links.free)}, {"total_gib", gib(measured.with_links.total)}});
  if (is_gpu) {
    report.details.push_back({"context_gib", gib(measured.before_links.total - measured.before_links.free)});
    report.details.push_back({"nccl_gib", gib(measured.before_links.free) - gib(measured.with_links.free)});
  }
  const ModelSizes& s = options.sizes;
  report.tables[0].rows = {{{"vocabulary", s.vocabulary},
                            {"width", s.width},
                            {"layers", s.layers},
                            {"heads", s.heads},
                            {"kv_heads", s.kv_heads},
                            {"head_size", s.head_size},
                            {"inner", s.inner},
                            {"experts", s.experts},
                            {"top_k", s.top_k},
                            {"sequence", s.sequence},
                            {"microbatch", options.mesh.microbatch},
                            {"ranks", options.mesh.size()}}};
  const auto variants = variants_of(options.method);
  for (std::size_t i = 0; i < kVariants; ++i)
    report.tables[1].rows.push_back(row_of(variants[i], measured.outcomes[i]));

  if (!chosen.fits()) {
    add_refusal(options.method, measured, report);
  } else if (peak_gib > kLowHeadroom * gib(measured.budget)) {
    report.warnings.push_back("low headroom: the peak is " + short_number(100 * peak_gib / gib(measured.budget)) +
                              "% of the budget");
  }
  return report;
}

}  // namespace

OrBadInput<ModelSizes> fit_to_mesh(ModelSizes sizes, const Mesh& mesh) {
  const auto uneven = [](const char* axis, std::size_t parts, std::size_t size, const char* what) {
    return BadInput{axis + (" " + to_string(parts)) + " does not divide the model's " + to_string(size) + " " + what};
  };
  if (sizes.heads % mesh.tp != 0) return uneven("tp", mesh.tp, sizes.heads, "heads");
  if (sizes.experts == 0 && sizes.inner % mesh.tp != 0) return uneven("tp", mesh.tp, sizes.inner, "inner columns");
  if (sizes.experts % mesh.ep != 0) return uneven("ep", mesh.ep, sizes.experts, "experts");
  if (sizes.layers < mesh.pp) {
    return BadInput{"pp " + to_string(mesh.pp) + " is more than the model's " + to_string(sizes.layers) + " layers"};
  }
  if (sizes.experts > 0 && sizes.top_k > sizes.experts) {
    return BadInput{"top-k " + to_string(sizes.top_k) + " is more than the " + to_string(sizes.experts) + " experts"};
  }
  if (sizes.kv_heads > sizes.heads) {
    return BadInput{to_string(sizes.kv_heads) + " kv heads are more than the " + to_string(sizes.heads) + " heads"};
  }
  if (sizes.head_size == 0 || sizes.head_size % 2 != 0) {
    return BadInput{"a head has " + to_string(sizes.head_size) + " columns, but must have an even number"};
  }
  sizes.kv_heads = rounded_up(sizes.kv_heads, mesh.tp);
  sizes.sequence = rounded_up(sizes.sequence, mesh.cp * mesh.tp);
  // Rows are numbered in 32 bits, and their lists are made on the host.
  constexpr double kMostRows = 1 << 28;
  const double tokens = static_cast<double>(sizes.sequence) * static_cast<double>(mesh.microbatch);
  const std::size_t heads_here = sizes.heads / mesh.tp;
  const std::size_t experts_here = sizes.experts / (mesh.cp * mesh.tp);
  if (tokens * static_cast<double>(std::max(heads_here, experts_here)) > kMostRows) {
    return BadInput{"a microbatch of " + short_number(tokens) + " tokens is more than the probe can index"};
  }
  return sizes;
}

Report probe_memory(Backend& backend, const MemoryOptions& options) {
  const auto all = unpack<Measured>(backend.store().gather(pack(std::vector{measure(backend, options)})));
  if (backend.rank() != 0) return {};
  const auto tightest = std::ranges::min_element(
      all, {}, [](const Measured& rank) { return std::pair(rank.outcomes[0].fits(), rank.headroom_gib()); });
  Report report = report_of(options, *tightest, backend.traits().is_gpu);
  std::vector<bool> short_of_memory(all.size());
  for (std::size_t rank = 0; rank < all.size(); ++rank) short_of_memory[rank] = !all[rank].outcomes[0].fits();
  report.at_fault = singled_out(short_of_memory);
  return report;
}

}  // namespace meshci::probes
