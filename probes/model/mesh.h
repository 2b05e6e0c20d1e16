// The sizes of the parallel axes, where a rank lies on them, and whom it talks to.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "probes/device/backend.h"
#include "probes/ranks/bad_input.h"

namespace meshci::probes {

// What a recipe or the flags ask for. Every size is at least 1.
struct MeshRequest {
  std::optional<std::size_t> dp, dp_replicate, tp, cp, pp, ep;
  std::optional<std::size_t> global_batch, local_batch, microbatch;
  bool ddp = false;  // Weights are replicated over dp, where otherwise they are sharded.

  // Returns the fewest ranks that can hold this mesh.
  std::size_t least_world() const;
};

// From the outermost axis to the innermost: pp, dp, cp, tp. ep cuts across the last three.
struct Mesh {
  std::size_t dp = 1, dp_replicate = 1, tp = 1, cp = 1, pp = 1, ep = 1;

  // In one step a rank makes `rounds` passes through the pipeline, each of `microbatches` of `microbatch` sequences.
  std::size_t rounds = 1;
  std::size_t microbatches = 1;
  std::size_t microbatch = 1;

  std::size_t stage_size() const { return dp * cp * tp; }
  // A job may have more ranks than this. The rest are spare.
  std::size_t size() const { return pp * stage_size(); }
  std::size_t global_batch() const { return dp * rounds * microbatches * microbatch; }
};

// Applies Automodel's start-up rules.
OrBadInput<Mesh> lay_out(const MeshRequest& request, std::size_t world_size);

// The ranks that hold one weight: each `shards` group has one copy of it, cut up between its members.
struct Holders {
  Group* shards;
  Group* replicas;
};

// One rank's part in a mesh.
struct Place {
  std::size_t dp;
  Group *tp, *cp, *ep, *pipeline;
  Holders whole;      // These hold the weights that every rank of a stage uses.
  Holders cut_by_tp;  // These hold the weights of which each tp rank uses a slice.
  Holders cut_by_ep;
};

// Every rank of the job must call it. A spare rank gets groups of one.
Place connect_mesh(Backend& backend, const Mesh& mesh);

// A place in a mesh whose other ranks do not exist: see MirrorGroup.
class StandalonePlace {
 public:
  StandalonePlace(Backend& backend, const Mesh& mesh, std::size_t rank);

  const Place& place() const { return place_; }

 private:
  std::vector<std::unique_ptr<Group>> groups_;
  Place place_;
};

}  // namespace meshci::probes
