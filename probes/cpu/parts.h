#pragma once

// The parts of which the CPU back end is made.

#include <memory>
#include <string>
#include <vector>

#include "probes/device/backend.h"
#include "probes/device/buffer.h"
#include "probes/device/group.h"
#include "probes/device/kl_sums.h"
#include "probes/ranks/tcp_store.h"

namespace meshci::probes {

// host.cpp: What this machine has, and how much of it this process may use.

std::string cpu_model();
// Returns an id that is the same for all processes that share this machine's memory, even in different containers.
std::string host_identity();
// Returns this process's share of its cores, or OMP_NUM_THREADS if that is set.
std::size_t usable_threads(std::size_t sharers);

DeviceMemory host_memory();

// product.cpp
void multiply_on_cpu(const Product& product, std::size_t threads);

// kl_row.cpp
// `baseline` is what the compiler may always use: SSE2 on x86-64, NEON on Arm.
enum class Vectors { baseline, avx2, avx512 };

// Returns the instruction sets that this CPU has, the widest last.
std::vector<Vectors> supported_vectors();

// Each buffer is one row.
KlSums kl_row(const Buffer& reference, const Buffer& candidate, Vectors vectors);

// tcp_group.cpp
// Joins each of `members` to every other over TCP. Every rank of the store, of which there are at least two, must call
// it at once, each for its own group. The group may outlive the store.
std::unique_ptr<Group> connect_over_tcp(const TcpStore& store, const Sizes& members);

}  // namespace meshci::probes
