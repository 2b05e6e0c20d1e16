#include "agent/system/background.h"

#include <condition_variable>
#include <iostream>
#include <thread>

namespace meshci::agent {

Background::Background(Work work, std::chrono::seconds stop_timeout) : stop_timeout_(stop_timeout) {
  std::promise<void> ended;
  ended_ = ended.get_future();
  std::thread([work = std::move(work), stop = stop_.get_token(), ended = std::move(ended)]() mutable {
    try {
      std::exchange(work, nullptr)(stop);
    } catch (const std::exception& error) {  // A failed observer must not fail the job.
      std::cerr << "ci-agent: " << error.what() << '\n';
    }
    ended.set_value();
  }).detach();
}

Background::~Background() {
  stop_.request_stop();
  ended_.wait_for(stop_timeout_);
}

bool Background::done(std::chrono::milliseconds limit) const {
  return ended_.wait_for(limit) == std::future_status::ready;
}

bool pause_for(std::chrono::milliseconds length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace meshci::agent
