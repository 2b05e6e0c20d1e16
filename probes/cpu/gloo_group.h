#pragma once

#include <memory>

#include "probes/device/group.h"
#include "probes/ranks/tcp_store.h"

namespace meshci::probes {

// Joins each of `members` to every other over TCP. Every rank of the store, of which there are at least two, must call
// it at once, each for its own group. Each wait, now or later, throws after the store's timeout.
// Gloo writes to sockets with no guard against SIGPIPE, so the program must ignore that signal.
std::unique_ptr<Group> connect_gloo(const TcpStore& store, const Sizes& members);

}  // namespace meshci::probes
