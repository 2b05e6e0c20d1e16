// meshci-probe becomes this program once it has chosen CUDA.
#include "probes/checks/process.h"
#include "probes/cuda/cuda_backend.h"
#include "probes/program/run.h"

int main(int argc, char** argv) {
  using namespace meshci::probes;
  return run_program(argc, argv, [](const Arguments& arguments, const Launch& launch) {
    return run_probe(arguments, launch, "cuda",
                     [](const TcpStore& store) { return open_cuda_backend(store, give_up); });
  });
}
