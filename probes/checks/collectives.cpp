#include "probes/checks/collectives.h"

#include <algorithm>

#include "probes/checks/bit_flip.h"
#include "probes/checks/slow_ranks.h"
#include "probes/checks/verdict.h"
#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

constexpr std::size_t kColumns = 64;
constexpr double kGpuMib = 128;
constexpr double kCpuMib = 4;
constexpr std::size_t kWarmUps = 2;
constexpr std::chrono::milliseconds kInjectedDelay{100};

struct Timing {
  double seconds = 0;  // The time of one call.
  std::size_t wrong = 0;
};

// One collective, with inputs whose right result is known exactly.
struct Collective {
  std::string name;
  // nccl-tests' factor, which makes the figure that of the slowest link whatever the number of ranks.
  double bus_factor;
  std::function<float(std::size_t index)> input;
  std::function<float(std::size_t index)> result;
  std::function<void(const Buffer& out, const Buffer& in)> run;
};

// The values are whole numbers, small enough that their sum over any number of ranks is exact in any order.
Collective all_reduce_of(Group& world) {
  const auto of_rank = [](std::size_t rank) { return static_cast<float>(rank % 61 + 1); };
  const auto value = [](std::size_t index, float ranks, float of_ranks) {
    return ranks * static_cast<float>(mix(0, index) % 251) + of_ranks * static_cast<float>(index % 3 + 1);
  };
  float of_all = 0;
  for (std::size_t rank = 0; rank < world.size(); ++rank) of_all += of_rank(rank);
  const auto ranks = static_cast<float>(world.size());
  return {"all_reduce", 2 * (ranks - 1.0) / ranks,
          [=, mine = of_rank(world.rank())](std::size_t index) { return value(index, 1, mine); },
          [=](std::size_t index) { return value(index, ranks, of_all); },
          [&world](const Buffer& out, const Buffer& in) { world.all_reduce(out, in); }};
}

// Each value depends on its sender, its receiver and its place.
Collective all_to_all_of(Group& world, std::size_t rows_each) {
  const std::size_t ranks = world.size();
  const std::size_t me = world.rank();
  const std::size_t each = rows_each * kColumns;
  return {"all_to_all", static_cast<double>(ranks - 1) / static_cast<double>(ranks),
          [=](std::size_t index) { return seeded(me * ranks + index / each, index % each); },
          [=](std::size_t index) { return seeded(index / each * ranks + me, index % each); },
          [&world, shares = Sizes(ranks, rows_each)](const Buffer& out, const Buffer& in) {
            all_to_all(world, out, in, shares, shares);
          }};
}

Timing measure(Backend& backend, const Collective& collective, std::size_t rows, const CollectivesOptions& options) {
  std::vector<float> values(rows * kColumns);
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = collective.input(index);
  const Buffer in = upload(backend, values, kColumns);
  const Buffer out = backend.allocate_like(in);
  for (std::size_t call = 0; call < kWarmUps; ++call) collective.run(out, in);
  // Clear the output, so that what the warm-up left cannot be taken for a result.
  backend.run(kernels::Fill{out, NAN}, out);
  // The barrier uses the links. The store releases ranks one by one, so the first would time its wait for the last.
  const Buffer barrier = filled(backend, DType::f32, 1, 1, 0);
  backend.world().all_reduce(barrier, barrier);

  const double seconds = seconds_taken(backend, [&] {
    for (std::size_t call = 0; call < options.iterations; ++call) collective.run(out, in);
  });
  Timing measured{.seconds = seconds / static_cast<double>(options.iterations)};

  if (options.inject == CollectiveFault::bit_flip && options.inject_rank == backend.rank()) flip_bit(backend, out, 0);
  values = download(backend, out);
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (values[index] != collective.result(index)) ++measured.wrong;
  }
  return measured;
}

}  // namespace

Report probe_collectives(Backend& backend, const CollectivesOptions& options) {
  Group& world = backend.world();
  const double mib = options.mib.value_or(backend.traits().is_gpu ? kGpuMib : kCpuMib);
  const std::size_t rows_each =
      std::max<std::size_t>(1, static_cast<std::size_t>(mib * (1 << 20)) / (kColumns * sizeof(float) * world.size()));
  const std::size_t rows = rows_each * world.size();
  const std::size_t bytes = rows * kColumns * sizeof(float);

  Report report{.details = {{"bytes", bytes}}};
  std::vector<bool> got_wrong(world.size());
  std::size_t wrong = 0;
  std::string too_slow;
  for (const Collective& collective : {all_reduce_of(world), all_to_all_of(world, rows_each)}) {
    const auto all =
        unpack<Timing>(backend.store().gather(pack(std::vector{measure(backend, collective, rows, options)})));
    // Take the mean over the ranks, as nccl-tests does by default.
    double seconds = 0;
    for (std::size_t rank = 0; rank < all.size(); ++rank) {
      seconds += all[rank].seconds / static_cast<double>(all.size());
      wrong += all[rank].wrong;
      if (all[rank].wrong > 0) got_wrong[rank] = true;
      report.fail_if(all[rank].wrong > 0, collective.name + " gave wrong values");
    }
    const double busbw = static_cast<double>(bytes) / 1e9 / seconds * collective.bus_factor;
    if (busbw < options.min_busbw_gbps) too_slow = collective.name;
    report.headline.push_back({collective.name + "_busbw_gbps", busbw});
    report.details.push_back({collective.name + "_ms", seconds * 1e3});
  }
  const bool is_slowed = options.inject == CollectiveFault::slow_rank && options.inject_rank == backend.rank();
  const SlowRanks slow = find_slow_ranks(backend, bytes, is_slowed ? kInjectedDelay : std::chrono::milliseconds(0));
  if (backend.rank() != 0) return {};

  report.headline.push_back({"wrong_values", wrong});
  report.at_fault = report.passed() ? slow.ranks : singled_out(got_wrong);
  report.fail_if(!slow.ranks.empty(),
                 "a rank takes " + short_number(slow.ratio) + " times the usual time " + slow.task);
  report.fail_if(!too_slow.empty(), too_slow + " is below " + short_number(options.min_busbw_gbps) + " GB/s");
  return report;
}

}  // namespace meshci::probes
