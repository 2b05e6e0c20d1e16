#pragma once

// The hook is the package in agent/python/meshci_hook, which runs inside every Python of a job.

#include <vector>

#include "common/core/launch.h"
#include "common/platform/files.h"

namespace meshci::agent {

// Where one node's hook lies, and what it writes. meshci_hook/records.py knows these names too.
struct HookFolder {
  platform::Path path;

  // Written by the agent. This one goes on PYTHONPATH.
  platform::Path package() const { return path / "python"; }
  platform::Path settings() const { return path / "settings"; }

  // Written by the job, and so to be read with limits. Each Python has a file of its own here, ending in .code.
  platform::Path records() const { return path / "records"; }
  platform::Path pythons() const { return records() / "pythons"; }
  platform::Path gpu_memory() const { return records() / "gpu-memory"; }
  // The hook removes the first when it misses something, and then tries to say why in the second.
  platform::Path intact() const { return records() / "intact"; }
  platform::Path failure() const { return records() / "failure"; }

  // Those of the attempt's other nodes that run on this machine, as all do on the local engine.
  std::vector<HookFolder> neighbours() const;
};

HookFolder hook_folder(const AttemptDir& dir, int node);

// Writes the hook, and puts it on the job's PYTHONPATH. Search paths that lead into the user's tree are pointed at the
// attempt's own. It is done on the node, since set-up lines and containers change those variables. If the hook cannot
// be written, the job runs without it.
void install_hook(Launch& launch, const HookFolder& hook);

}  // namespace meshci::agent
