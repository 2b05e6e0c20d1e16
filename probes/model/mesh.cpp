#include "probes/model/mesh.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>

#include "probes/device/mirror_group.h"

namespace meshci::probes {
namespace {

using std::to_string;

constexpr std::size_t kDefaultLocalBatch = 4;

struct Coordinates {
  std::size_t pp, replica, shard, cp, tp, ep_group, ep;
};

Coordinates coordinates_of(std::size_t rank, const Mesh& mesh) {
  const std::size_t in_stage = rank % mesh.stage_size();
  const std::size_t dp = in_stage / (mesh.cp * mesh.tp);
  const std::size_t shards = mesh.dp / mesh.dp_replicate;
  return {rank / mesh.stage_size(), dp / shards,        dp % shards,       in_stage / mesh.tp % mesh.cp,
          in_stage % mesh.tp,       in_stage / mesh.ep, in_stage % mesh.ep};
}

using Join = std::function<Group*(const Sizes& colours)>;

Place make_place(const Mesh& mesh, std::size_t rank, std::size_t world_size, const Join& join) {
  // Makes the group of ranks that have the same coordinates on all of these axes.
  const auto sharing = [&](std::initializer_list<std::size_t Coordinates::*> axes) {
    std::map<Sizes, std::size_t> leaders;
    Sizes colours(world_size);
    std::iota(colours.begin(), colours.end(), std::size_t{0});
    for (std::size_t other = 0; other < mesh.size(); ++other) {
      const Coordinates at = coordinates_of(other, mesh);
      Sizes key;
      for (const auto axis : axes) key.push_back(at.*axis);
      colours[other] = leaders.try_emplace(key, other).first->second;
    }
    return join(colours);
  };
  using C = Coordinates;
  Group* const shards = sharing({&C::pp, &C::replica, &C::tp});
  // A braced list is evaluated in order, so all ranks connect in one order.
  return {.dp = rank % mesh.stage_size() / (mesh.cp * mesh.tp),
          .tp = sharing({&C::pp, &C::replica, &C::shard, &C::cp}),
          .cp = sharing({&C::pp, &C::replica, &C::shard, &C::tp}),
          .ep = sharing({&C::pp, &C::ep_group}),
          .pipeline = sharing({&C::ep_group, &C::ep}),
          .whole = {shards, sharing({&C::pp, &C::shard, &C::cp})},
          .cut_by_tp = {shards, sharing({&C::pp, &C::shard, &C::cp, &C::tp})},
          .cut_by_ep = {sharing({&C::pp, &C::ep}), sharing({&C::pp, &C::ep_group, &C::ep})}};
}

std::optional<BadInput> split_batch(const MeshRequest& request, Mesh& mesh) {
  const std::size_t pipelined = request.microbatch.value_or(1);
  const std::size_t unset_local = mesh.pp > 1 ? mesh.pp * pipelined : request.global_batch ? 1 : kDefaultLocalBatch;
  const std::size_t local = request.local_batch.value_or(unset_local);
  const std::size_t global = request.global_batch.value_or(local * mesh.dp);
  mesh.microbatch = mesh.pp > 1 ? pipelined : local;
  mesh.microbatches = local / mesh.microbatch;
  mesh.rounds = global / (local * mesh.dp);
  if (mesh.microbatches < mesh.pp) {
    return BadInput{"a local batch of " + to_string(local) + " makes " + to_string(mesh.microbatches) +
                    " microbatches of " + to_string(mesh.microbatch) + ", too few for pp " + to_string(mesh.pp)};
  }
  if (global % (local * mesh.dp) != 0) {
    return BadInput{"the global batch " + to_string(global) + " is not a multiple of the local batch " +
                    to_string(local) + " times dp " + to_string(mesh.dp)};
  }
  return std::nullopt;
}

}  // namespace

std::size_t MeshRequest::least_world() const {
  const std::size_t inner = tp.value_or(1) * cp.value_or(1);
  const std::size_t stage = dp ? *dp * inner : std::lcm(inner * dp_replicate.value_or(1), ep.value_or(1));
  return pp.value_or(1) * stage;
}

OrBadInput<Mesh> lay_out(const MeshRequest& request, std::size_t world_size) {
  Mesh mesh{.tp = request.tp.value_or(1),
            .cp = request.cp.value_or(1),
            .pp = request.pp.value_or(1),
            .ep = request.ep.value_or(1)};
  const std::size_t replica = mesh.size();
  const std::string ranks = to_string(world_size) + (world_size == 1 ? " rank" : " ranks");
  if (!request.dp && world_size % replica != 0) {
    return BadInput{"tp*cp*pp = " + to_string(replica) + " does not divide " + ranks};
  }
  mesh.dp = request.dp.value_or(world_size / replica);
  mesh.dp_replicate = request.ddp ? mesh.dp : request.dp_replicate.value_or(1);
  if (mesh.size() > world_size) {
    return BadInput{"dp*tp*cp*pp needs " + to_string(mesh.size()) + " ranks, but the job has " + ranks};
  }
  if (mesh.stage_size() % mesh.ep != 0) {
    return BadInput{"ep " + to_string(mesh.ep) + " does not divide dp*cp*tp = " + to_string(mesh.stage_size()) +
                    ", on " + ranks};
  }
  if (mesh.dp % mesh.dp_replicate != 0) {
    return BadInput{"dp_replicate " + to_string(mesh.dp_replicate) + " does not divide dp " + to_string(mesh.dp)};
  }
  if (const auto bad = split_batch(request, mesh)) return *bad;
  return mesh;
}

Place connect_mesh(Backend& backend, const Mesh& mesh) {
  return make_place(mesh, backend.rank(), backend.world_size(),
                    [&](const Sizes& colours) { return &backend.group(colours); });
}

StandalonePlace::StandalonePlace(Backend& backend, const Mesh& mesh, std::size_t rank)
    : place_(make_place(mesh, rank, mesh.size(), [&](const Sizes& colours) {
        const Sizes members = members_like(rank, colours);
        const auto position = static_cast<std::size_t>(std::ranges::find(members, rank) - members.begin());
        return groups_.emplace_back(std::make_unique<MirrorGroup>(backend, position, members.size())).get();
      })) {}

}  // namespace meshci::probes
