#pragma once

#include <cstddef>
#include <functional>

namespace meshci::probes {

// Calls work(task, thread) for each task below `tasks`, on at most `threads` threads, of which this is number 0.
// Rethrows a task's exception once every thread has stopped.
void run_tasks(std::size_t tasks, std::size_t threads, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace meshci::probes
