// Collectives over plain sockets. Debian has no static Gloo, and the program must start where there is no library.
#include <algorithm>
#include <cstring>
#include <map>
#include <string>

#include "probes/cpu/parts.h"
#include "probes/ranks/deadline.h"

namespace meshci::probes {
namespace {

// What is left of one message.
struct Remainder {
  const Socket* link;
  std::span<char> bytes;
};

// Moves what it can of each message, and drops those that are done. Returns the links of the rest.
template <typename Move>
std::vector<const Socket*> advance(std::vector<Remainder>& messages, Move move) {
  std::vector<const Socket*> unfinished;
  for (auto& [link, bytes] : messages) {
    const std::optional<std::size_t> count = (link->*move)(bytes);
    if (!count) throw link->closed("a transfer");
    bytes = bytes.subspan(*count);
    if (!bytes.empty()) unfinished.push_back(link);
  }
  std::erase_if(messages, [](const Remainder& message) { return message.bytes.empty(); });
  return unfinished;
}

// Returns the member's share of the buffer's elements. It is empty if there are too few.
Buffer share_of(const Buffer& buffer, std::size_t member, std::size_t members) {
  const std::size_t first = buffer.count() * member / members;
  return buffer.with_columns(1).part(first, buffer.count() * (member + 1) / members - first);
}

class TcpGroup final : public Group {
 public:
  TcpGroup(const TcpStore& store, const Sizes& members)
      : Group(static_cast<std::size_t>(std::ranges::find(members, store.rank()) - members.begin()), members.size()),
        members_(members),
        links_(store.link_to_each(members)),
        timeout_(store.timeouts().wait) {}

  void all_reduce(const Buffer& out, const Buffer& in) override {
    const Buffer mine = share_of(out, rank(), size());
    reduce_scatter(mine, in);
    all_gather(out, mine);
  }

  void all_gather(const Buffer& out, const Buffer& in) override { transfer(to_each(in), shares_of(out)); }

  void reduce_scatter(const Buffer& out, const Buffer& in) override {
    scratch_.resize(std::max(scratch_.size(), size() * out.bytes()));
    const Buffer terms{in.dtype, size(), out.count(), {std::shared_ptr<void>(), scratch_.data()}};
    transfer(shares_of(in), shares_of(terms));

    const View term = terms;
    const View sum = out;
    for (std::size_t column = 0; column < terms.columns; ++column) {
      float total = 0;
      for (std::size_t member = 0; member < terms.rows; ++member) total += term.get(member, column);
      sum.set(0, column, total);
    }
  }

  // All messages move together. One by one, two ranks that both send first would wait for ever.
  void transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) override {
    if (const auto own = std::ranges::find(receives, rank(), &Transfer::peer); own != receives.end()) {
      const Buffer& sent = std::ranges::find(sends, rank(), &Transfer::peer)->buffer;
      std::memmove(own->buffer.data(), sent.data(), sent.bytes());
    }
    std::vector<Remainder> outgoing = with_others(sends);
    std::vector<Remainder> incoming = with_others(receives);
    for (;;) {
      const auto to_write = advance(outgoing, &Socket::send_some);
      const auto to_read = advance(incoming, &Socket::receive_into);
      if (to_read.empty() && to_write.empty()) return;
      if (const Deadline deadline(timeout_); !Socket::wait_for_any(to_read, to_write, deadline)) {
        throw deadline.timed_out("a transfer with " + (to_read.empty() ? to_write : to_read).front()->peer());
      }
    }
  }

 private:
  std::vector<Remainder> with_others(std::span<const Transfer> transfers) const {
    std::vector<Remainder> messages;
    for (const auto& [peer, buffer] : transfers) {
      if (peer == rank()) continue;
      messages.push_back({&links_.at(members_[peer]), {static_cast<char*>(buffer.data()), buffer.bytes()}});
    }
    return messages;
  }

  std::vector<Transfer> to_each(const Buffer& buffer) const {
    std::vector<Transfer> transfers;
    for (std::size_t peer = 0; peer < size() && buffer.count() > 0; ++peer) transfers.push_back({peer, buffer});
    return transfers;
  }

  std::vector<Transfer> shares_of(const Buffer& buffer) const {
    std::vector<Transfer> transfers;
    for (std::size_t peer = 0; peer < size(); ++peer) {
      if (const Buffer share = share_of(buffer, peer, size()); share.count() > 0) transfers.push_back({peer, share});
    }
    return transfers;
  }

  Sizes members_;
  std::map<std::size_t, Socket> links_;  // By rank in the world.
  std::chrono::milliseconds timeout_;
  std::vector<std::byte> scratch_;
};

}  // namespace

std::unique_ptr<Group> connect_over_tcp(const TcpStore& store, const Sizes& members) {
  return std::make_unique<TcpGroup>(store, members);
}

}  // namespace meshci::probes
