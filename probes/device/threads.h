#pragma once

#include <cstddef>
#include <functional>

namespace meshci::probes {

// Calls work(task, thread) for each task below `tasks`, on at most `threads` threads. The caller's is thread 0. A
// task's exception is rethrown once every thread has stopped.
void run_tasks(std::size_t tasks, std::size_t threads, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace meshci::probes
