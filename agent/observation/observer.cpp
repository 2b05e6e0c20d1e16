#include "agent/observation/observer.h"

#include "agent/observation/sampler.h"
#include "agent/system/variables.h"

namespace meshci::agent {
namespace {

constexpr std::chrono::seconds kBusyPause{1};

}  // namespace

Observer::Observer(SpoolWriter& spool, NodeRanks ranks, const Variables& variables, const platform::Path& tree,
                   const HookFolder& hook)
    : spool_(spool),
      view_{.ranks = ranks,
            .last_lines = LastLines(ranks),
            .visible_gpus = value_of(variables, "CUDA_VISIBLE_DEVICES"),
            .trees = {tree.string(), platform::real_path(tree).string()}} {
  sampler_.emplace([visible = view_.visible_gpus, peaks = RankPeaks(hook.gpu_memory(), ranks), mailbox = mailbox_](
                       const std::stop_token& stop) { sample_until_stopped(visible, peaks, *mailbox, stop); });
}

void Observer::saw_lines(std::optional<int> rank, std::string_view lines) {
  view_.last_lines.add(rank, lines, Clock::now());
}

void Observer::saw_unrecorded_output(bool past_cap) {
  unrecorded_ = Busy{.past_cap = past_cap || unrecorded_.value_or(Busy{}).past_cap};
}

void Observer::answer(const Inquiry& inquiry, std::vector<NodeView::Root> roots) {
  view_.roots = std::move(roots);
  examiner_.emplace([inquiry, view = view_, mailbox = mailbox_](const std::stop_token& stop) {
    std::vector<RankState> states = examine(view, stop);
    if (stop.stop_requested()) return;
    for (RankState& state : states) mailbox->post(std::move(state));
    mailbox->post(Answered{inquiry});
  });
}

void Observer::record() {
  if (unrecorded_ && Clock::now() >= next_busy_) {
    spool_.append(*std::exchange(unrecorded_, std::nullopt));
    next_busy_ = Clock::now() + kBusyPause;
  }
  for (Fact& fact : mailbox_->take()) spool_.append(std::move(fact));
}

void Observer::finish() {
  examiner_.reset();
  sampler_.reset();
  record();
}

}  // namespace meshci::agent
