#include "probes/cpu/gloo_group.h"

#include <algorithm>
#include <map>
#include <string>

#include <gloo/alltoallv.h>
#include <gloo/common/error.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/store.h>
#include <gloo/transport/tcp/device.h>

#include "probes/deadline.h"
#include "probes/tcp_store.h"

namespace meshci::probes {
namespace {

// While it connects, Gloo waits this many times as long as it is told to.
constexpr int kGlooConnectFactor = 5;

// Gloo's ranks all set their keys in step and only then read each other's. So each `set` can be one exchange, after
// which there is nothing to wait for.
class GlooStore final : public gloo::rendezvous::Store {
 public:
  explicit GlooStore(const TcpStore& store) : store_(store) {}

  void set(const std::string& key, const std::vector<char>& data) override {
    const std::vector<std::string> keys = store_.exchange(key);
    const std::vector<std::string> values = store_.exchange({data.begin(), data.end()});
    for (std::size_t rank = 0; rank < keys.size(); ++rank) {
      known_[keys[rank]].assign(values[rank].begin(), values[rank].end());
    }
  }

  std::vector<char> get(const std::string& key) override {
    const auto found = known_.find(key);
    if (found == known_.end()) throw std::runtime_error("Gloo asked for '" + key + "', which no rank has set");
    return found->second;
  }

  using Store::wait;
  void wait(const std::vector<std::string>& /*keys*/) override {}

 private:
  const TcpStore& store_;
  std::map<std::string, std::vector<char>> known_;
};

}  // namespace

GlooGroup::GlooGroup(const Launch& launch, std::chrono::milliseconds timeout) {
  const TcpStore store(launch, timeout);
  // By default Gloo takes the address of the host's name, which is often one that only this host can reach.
  gloo::transport::tcp::attr address{};
  address.hostname = store.local_host();
  auto device = gloo::transport::tcp::CreateDevice(address);

  const auto context =
      std::make_shared<gloo::rendezvous::Context>(static_cast<int>(launch.rank), static_cast<int>(launch.world_size));
  // To Gloo, zero means for ever.
  context->setTimeout(std::max(timeout / kGlooConnectFactor, std::chrono::milliseconds(1)));
  GlooStore adapter(store);
  try {
    context->connectFullMesh(adapter, device);
  } catch (const gloo::IoException& error) {
    // This is the one timeout that Gloo words differently.
    const std::string why = error.what();
    if (why.find("Connect timeout") == std::string::npos) throw;
    throw Deadline(timeout).timed_out("a peer to connect: " + why);
  }
  context->setTimeout(timeout);
  context_ = context;
}

void GlooGroup::all_to_all(void* input, const std::vector<std::int64_t>& send_bytes, void* output,
                           const std::vector<std::int64_t>& receive_bytes) {
  gloo::AlltoallvOptions options(context_);
  options.setInput(static_cast<char*>(input), send_bytes);
  options.setOutput(static_cast<char*>(output), receive_bytes);
  gloo::alltoallv(options);
}

}  // namespace meshci::probes
