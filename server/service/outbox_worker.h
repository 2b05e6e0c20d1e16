#pragma once

#include <future>

#include "server/service/forge/client.h"
#include "server/service/hub.h"

namespace meshci::service {

// Works off the outbox. Each busy lane has a thread, so a receiver that is down delays only itself.
class OutboxWorker {
 public:
  explicit OutboxWorker(Hub& hub) : hub_(hub) {}

  // Starts what is due, and waits for nothing.
  void dispatch(const store::Store& store, Time now);

 private:
  Hub& hub_;
  std::map<std::string, ForgeTurns> turns_;        // By project.
  std::map<std::string, std::future<void>> busy_;  // By lane. Destroying one waits for it.
};

// The lane in which all that concerns one pull request is decided.
std::string lane_of_pull(const std::string& project, std::int64_t number);

// Queues the notices, status and comment of a pipeline that the service started.
void queue_follow_up(const store::Store& store, const PipelineHeader& pipeline);

// Queues the news of each bisection that has found its culprit, whoever ran it.
void queue_culprits(const store::Store& store, const Config& config);

}  // namespace meshci::service
