// Ends the attempts that do not end by themselves: their agents are overdue, or their work_dir hangs.

#include "common/platform/stop_file.h"
#include "scheduler/driver/attempt_steps.h"
#include "scheduler/driver/attempts.h"

namespace meshci::driver {

bool OpenAttempts::note_hangs(const Snapshot& running, const BackgroundTasks::Hangs& hangs, const Moment& now) {
  const std::int64_t changes = store_.own_changes();
  for (const Pipeline& pipeline : *running) {
    for (const Job& job : pipeline.jobs) {
      if (job.status != JobStatus::running) continue;
      const Cluster& cluster = pipeline.cluster_of(job);
      const auto hang = hangs.empty() ? hangs.end() : hangs.find(store_.state().work_dir(cluster));
      const bool is_hung = hang != hangs.end();
      if (const std::string hung = is_hung ? hang->first : ""; hung != job.last_attempt()->engine_job.hung_work_dir) {
        Attempt attempt = *job.last_attempt();
        attempt.engine_job.hung_work_dir = hung;
        store_.attempts.update(attempt);
      }
      if (must_abandon(pipeline, job, is_hung ? std::optional(hang->second) : std::nullopt, now))
        abandon(subject_of(running, pipeline, job, now));
    }
  }
  return store_.own_changes() != changes;
}

bool OpenAttempts::must_abandon(const Pipeline& pipeline, const Job& job, std::optional<std::chrono::seconds> hung_for,
                                const Moment& now) {
  const Attempt& attempt = *job.last_attempt();
  const RemoteSettings& settings = pipeline.cluster_of(job).remote;
  const Time time = attempt.time_at(now);
  Memory& memory = memory_[attempt.key];
  if (memory.drop.stop_requested()) return true;
  if (!pipeline.cancel_requested_at) {
    // A retry gets a wait of its own.
    return hung_for && *hung_for > settings.max_queue_time && time > attempt.created_at + settings.max_queue_time;
  }
  // A file system can hang for some files only, which no ping shows.
  constexpr std::chrono::minutes kLongestCancel{5};
  if (!memory.cancelled_at) memory.cancelled_at = time;
  return hung_for || time > *memory.cancelled_at + settings.grace + kLongestCancel;
}

// Ends an attempt without its files. Its task may be stuck, so whatever that still finds is ignored.
void OpenAttempts::abandon(const Subject& subject) {
  const std::string task = "abandon " + subject.allocation.key;
  memory_[subject.allocation.key].drop.request_stop();
  if (!may_force(subject, task)) return;
  const Pool pool{.use = Pool::Use::executor, .executor = subject.cluster().executor};
  tasks_.start(
      pool, task,
      [this, subject, executor = executor_on(pool)](const store::Store& /*reader*/) -> BackgroundTasks::Completion {
        if (!executor->kill_without_files(subject.allocation) && !subject.pipeline->cancel_requested_at) return {};
        return [this, subject] {
          const std::string why = subject.executor_pool.work_dir + " did not answer";
          store_conclusion(subject, unrecorded_ending(*subject.pipeline, *subject.job, why, subject.now));
          // A submission that is stuck goes on when the work_dir answers again. This comes right after it.
          tasks_.start(subject.executor_pool, "kill " + subject.allocation.key,
                       [subject](const store::Store& /*reader*/) {
                         subject.executor->kill(subject.allocation);
                         return BackgroundTasks::Completion();
                       });
        };
      });
}

void OpenAttempts::force(const Snapshot& running, const Pipeline& pipeline, const Job& job, StopReason reason,
                         const Moment& now) {
  force(subject_of(running, pipeline, job, now), reason);
}

void OpenAttempts::force(const Subject& subject, std::optional<StopReason> reason) {
  const std::string task = "force " + subject.allocation.key;
  if (!may_force(subject, task)) return;
  tasks_.start(subject.executor_pool, task, [subject, reason](const store::Store& /*reader*/) {
    if (reason) platform::order_stop(subject.allocation.dir, *reason);  // Whoever concludes the attempt reads it.
    subject.executor->kill(subject.allocation);
    return BackgroundTasks::Completion();
  });
}

}  // namespace meshci::driver
