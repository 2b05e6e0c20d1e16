#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "agent/hook/hook_folder.h"
#include "agent/observation/examine.h"
#include "agent/output/spool_writer.h"
#include "agent/system/background.h"
#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::agent {

// Records the resources that a node's processes use, and examines them on request. Only finish() and the destructor
// wait.
class Observer {
 public:
  // `variables` is the environment of the ranks.
  Observer(SpoolWriter& spool, NodeRanks ranks, const Variables& variables, const platform::Path& tree,
           const HookFolder& hook);

  void saw_lines(std::optional<int> rank, std::string_view lines);
  // Notes output that does not reach the spool for now: part of a line, or anything past the cap.
  void saw_unrecorded_output(bool past_cap);

  bool is_examining() const { return examiner_ && !examiner_->done(); }
  void answer(const Inquiry& inquiry, std::vector<NodeView::Root> roots);

  // Moves what its threads have found to the spool.
  void record();
  // Ends the threads, and the tools that they run.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  SpoolWriter& spool_;
  NodeView view_;
  std::optional<Busy> unrecorded_;
  Clock::time_point next_busy_;
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  std::optional<Background> sampler_;
  std::optional<Background> examiner_;
};

}  // namespace meshci::agent
