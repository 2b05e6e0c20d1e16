#include "probes/device/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace meshci::probes {

void run_tasks(std::size_t tasks, std::size_t threads, const std::function<void(std::size_t, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_tasks = [&](std::size_t thread) {
    try {
      for (std::size_t task = next++; task < tasks; task = next++) work(task, thread);
    } catch (...) {
      next = tasks;
      throw;
    }
  };
  // Such a future waits for its thread when it is destroyed.
  std::vector<std::future<void>> helpers;
  for (std::size_t thread = 1; thread < std::min(threads, tasks); ++thread) {
    helpers.push_back(std::async(std::launch::async, take_tasks, thread));
  }
  take_tasks(0);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace meshci::probes
