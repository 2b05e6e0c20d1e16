#pragma once

#include <functional>

#include "server/operations/bisector.h"
#include "server/service/hub.h"

namespace meshci::service {

// Stores a bisection for the service to run, and returns it with its id.
Bisection serve_bisection(Hub& hub, store::Store& store, Bisection bisection);

void cancel_bisection(Hub& hub, const store::Store& store, std::int64_t id);

// Stores the bisections that a pipeline's policy asks for.
void add_due_bisections(Hub& hub, store::Store& store, const Pipeline& pipeline);

// Runs the service's bisections. Exporting a commit is slow, so it has a thread and a store of its own.
class Bisections {
 public:
  explicit Bisections(Hub& hub) : hub_(hub), store_(hub.open_store()) {}

  void turn();

 private:
  void open_due(const std::set<std::int64_t>& cancelled);
  void open(Bisection& bisection, const ServedProject& project);
  void apart(std::int64_t id, const std::function<void()>& work);

  Hub& hub_;
  store::Store store_;
  std::map<std::int64_t, operations::Bisector> open_;
  std::map<std::int64_t, Time> resting_until_;
};

}  // namespace meshci::service
