#include <algorithm>
#include <map>
#include <string>

#include <gloo/allgather.h>
#include <gloo/allreduce.h>
#include <gloo/common/error.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/store.h>
#include <gloo/transport/tcp/device.h>
#include <gloo/types.h>

#include "probes/cpu/parts.h"
#include "probes/ranks/deadline.h"

namespace meshci::probes {
namespace {

// While it connects, Gloo waits this many times as long as it is told to.
constexpr int kGlooConnectFactor = 5;
// Gloo's own collectives use the lowest prefixes.
constexpr std::uint8_t kTransferSlotPrefix = 0x70;

// Gloo's ranks all set their keys in step and only then read each other's. So each `set` can be one exchange, after
// which there is nothing to wait for.
class GlooStore final : public gloo::rendezvous::Store {
 public:
  GlooStore(const TcpStore& store, const Sizes& members) : store_(store), members_(members) {}

  void set(const std::string& key, const std::vector<char>& data) override {
    const std::vector<std::string> keys = store_.exchange(key);
    const std::vector<std::string> values = store_.exchange({data.begin(), data.end()});
    for (const std::size_t rank : members_) known_[keys[rank]].assign(values[rank].begin(), values[rank].end());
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
  const Sizes& members_;
  std::map<std::string, std::vector<char>> known_;
};

template <typename Element>
void sum_over(const std::shared_ptr<gloo::Context>& context, void* values, std::size_t count) {
  gloo::AllreduceOptions options(context);
  options.setOutput(static_cast<Element*>(values), count);
  options.setReduceFunction([](void* out, const void* x, const void* y, std::size_t size) {
    const auto view = [&](const void* data) { return View{const_cast<void*>(data), sizeof(Element) == 2, size}; };
    for (std::size_t i = 0; i < size; ++i) view(out).set(0, i, view(x).get(0, i) + view(y).get(0, i));
  });
  gloo::allreduce(options);
}

class GlooGroup final : public Group {
 public:
  explicit GlooGroup(std::shared_ptr<gloo::Context> context)
      : Group(context->rank, context->size), context_(std::move(context)) {}

  void all_reduce(const Buffer& out, const Buffer& in) override {
    if (out.data() != in.data()) std::memcpy(out.data(), in.data(), in.bytes());
    sum(out.data(), in);
  }

  void all_gather(const Buffer& out, const Buffer& in) override {
    gloo::AllgatherOptions options(context_);
    options.setInput(static_cast<char*>(in.data()), in.bytes());
    options.setOutput(static_cast<char*>(out.data()), out.bytes());
    gloo::allgather(options);
  }

  // Gloo has no reduce-scatter that takes a deadline, so this uses an all-reduce.
  void reduce_scatter(const Buffer& out, const Buffer& in) override {
    std::vector<std::byte> whole(in.bytes());
    std::memcpy(whole.data(), in.data(), in.bytes());
    sum(whole.data(), in);
    std::memcpy(out.data(), &whole[rank() * out.bytes()], out.bytes());
  }

  void transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) override {
    // Messages of one slot between two ranks arrive in order.
    const auto slot = gloo::Slot::build(kTransferSlotPrefix, 0);
    std::vector<std::unique_ptr<gloo::transport::UnboundBuffer>> incoming;
    std::vector<std::unique_ptr<gloo::transport::UnboundBuffer>> outgoing;
    for (const auto& [peer, buffer] : receives) {
      if (peer == rank()) {
        std::memcpy(buffer.data(), std::ranges::find(sends, peer, &Transfer::peer)->buffer.data(), buffer.bytes());
        continue;
      }
      incoming.push_back(context_->createUnboundBuffer(buffer.data(), buffer.bytes()));
      incoming.back()->recv(static_cast<int>(peer), slot);
    }
    for (const auto& [peer, buffer] : sends) {
      if (peer == rank()) continue;
      outgoing.push_back(context_->createUnboundBuffer(buffer.data(), buffer.bytes()));
      outgoing.back()->send(static_cast<int>(peer), slot);
    }
    for (const auto& message : incoming) message->waitRecv(context_->getTimeout());
    for (const auto& message : outgoing) message->waitSend(context_->getTimeout());
  }

 private:
  void sum(void* values, const Buffer& like) const {
    (like.dtype == DType::f32 ? sum_over<float> : sum_over<std::uint16_t>)(context_, values, like.count());
  }

  std::shared_ptr<gloo::Context> context_;
};

}  // namespace

std::unique_ptr<Group> connect_gloo(const TcpStore& store, const Sizes& members) {
  // By default Gloo takes the address of the host's name, which is often one that only this host can reach.
  gloo::transport::tcp::attr address{};
  address.hostname = store.local_host();
  auto device = gloo::transport::tcp::CreateDevice(address);

  const auto context = std::make_shared<gloo::rendezvous::Context>(
      static_cast<int>(std::ranges::find(members, store.rank()) - members.begin()), static_cast<int>(members.size()));
  // To Gloo, zero means for ever.
  context->setTimeout(std::max(store.timeout() / kGlooConnectFactor, std::chrono::milliseconds(1)));
  GlooStore adapter(store, members);
  try {
    context->connectFullMesh(adapter, device);
  } catch (const gloo::IoException& error) {
    // This is the one timeout that Gloo words differently.
    const std::string why = error.what();
    if (why.find("Connect timeout") == std::string::npos) throw;
    throw Deadline(store.timeout()).timed_out("a peer to connect: " + why);
  }
  context->setTimeout(store.timeout());
  return std::make_unique<GlooGroup>(context);
}

}  // namespace meshci::probes
