#include "server/report/log_view.h"

#include "common/logs/log_file.h"

namespace meshci::report {

LogView::LogView(const store::Store& store, const Job& job, std::optional<int> rank)
    : store_(store),
      attempt_id_(job.last_attempt()->id),
      file_(store.state().log(job.last_attempt()->key)),
      rank_(rank),
      ranks_per_node_(job.plan.gpus_per_node) {}

void LogView::read_new(const logs::LineVisitor& visit) {
  for (const LogFrame& frame : store_.attempts.frames_of(attempt_id_, next_line_)) {
    logs::read_frame(file_, frame, [&](const logs::Line& line) {
      if (is_of_rank(line, rank_, ranks_per_node_)) visit(line);
    });
    next_line_ = frame.end_line();
  }
}

}  // namespace meshci::report
