// A block's threads are fibres, each of which runs alone until it reaches a barrier. Blocks take their threads upwards
// and downwards in turn, so a missing barrier spoils the result either way round.
#include "tests/probes/simulated_gpu/blocks.h"

#include <ucontext.h>

#include <csetjmp>
#include <cstdlib>
#include <deque>
#include <vector>

#include "tests/probes/simulated_gpu/device.h"

namespace meshci::simulated {
namespace {

constexpr std::size_t kStackBytes = 64 << 10;
constexpr unsigned kMostThreads = 1024;

struct Fibre {
  std::vector<char> stack = std::vector<char>(kStackBytes);
  std::jmp_buf place{};
  bool started = false;
  bool at_barrier = false;
};

std::deque<Fibre> fibres;
std::jmp_buf scheduler;
const std::function<void()>* kernel = nullptr;

// swapcontext would make a system call at each switch.
void yield(bool at_barrier) {
  Fibre& fibre = fibres[threadIdx.x];
  fibre.at_barrier = at_barrier;
  if (_setjmp(fibre.place) == 0) _longjmp(scheduler, 1);
}

[[noreturn]] void serve() {
  for (;;) {
    (*kernel)();
    yield(false);
  }
}

void resume(Fibre& fibre) {
  if (_setjmp(scheduler) != 0) return;
  if (std::exchange(fibre.started, true)) _longjmp(fibre.place, 1);
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {.ss_sp = fibre.stack.data(), .ss_size = fibre.stack.size()};
  makecontext(&context, serve, 0);
  setcontext(&context);
}

void run_block() {
  for (unsigned waiting = blockDim.x; waiting > 0;) {
    waiting = 0;
    for (unsigned turn = 0; turn < blockDim.x; ++turn) {
      threadIdx.x = blockIdx.x % 2 == 0 ? turn : blockDim.x - 1 - turn;
      resume(fibres[threadIdx.x]);
      waiting += fibres[threadIdx.x].at_barrier ? 1 : 0;
    }
    // A barrier that only some threads reach is undefined.
    if (waiting != 0 && waiting != blockDim.x) std::abort();
  }
}

}  // namespace

void barrier() { yield(true); }

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  if (is_told_to_fail("cudaLaunchKernelEx")) return cudaErrorIllegalAddress;
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  if (gridDim.x == 0 || blockDim.x == 0 || blockDim.x > kMostThreads || config.stream == nullptr)
    return cudaErrorInvalidValue;
  if (fibres.size() < blockDim.x) fibres.resize(blockDim.x);
  kernel = &thread;
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) run_block();
  return cudaSuccess;
}

}  // namespace meshci::simulated
