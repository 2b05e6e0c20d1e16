#pragma once

#include <cstdlib>
#include <functional>

#include "probes/device/backend.h"

namespace meshci::probes {

// A real CPU back end with faults that no flag plants.
class FaultyBackend final : public Backend {
 public:
  explicit FaultyBackend(Backend& real) : Backend(real.store()), real_(real) {}

  std::function<void(Kernel&)> spoil_kernel = [](Kernel&) {};
  // Sees what each point-to-point transfer delivered.
  std::function<void(const Transfer&)> after_receive = [](const Transfer&) {};

  const DeviceTraits& traits() const override { return real_.traits(); }
  DeviceMemory memory() override { return real_.memory(); }
  void synchronize() override {}
  void from_host(const Buffer& out, const void* in) override { real_.from_host(out, in); }
  void to_host(void* out, const Buffer& in) override { real_.to_host(out, in); }
  void copy(const Buffer& out, const Buffer& in) override { real_.copy(out, in); }
  void multiply(const Product& product) override { real_.multiply(product); }
  void kl_sums(const Buffer& out, const Buffer& a, const Buffer& b) override { real_.kl_sums(out, a, b); }
  void run(const Kernel& kernel, const Buffer& over) override {
    Kernel spoilt = kernel;
    spoil_kernel(spoilt);
    real_.run(spoilt, over);
  }

 private:
  struct Links final : Group {
    Links(Group& links, FaultyBackend& backend) : Group(links.rank(), links.size()), real(links), owner(backend) {}
    void all_reduce(const Buffer& out, const Buffer& in) override { real.all_reduce(out, in); }
    void all_gather(const Buffer& out, const Buffer& in) override { real.all_gather(out, in); }
    void reduce_scatter(const Buffer& out, const Buffer& in) override { real.reduce_scatter(out, in); }
    void transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) override {
      real.transfer(sends, receives);
      for (const Transfer& received : receives) owner.after_receive(received);
    }
    Group& real;
    FaultyBackend& owner;
  };

  void* acquire(std::size_t bytes) override { return std::malloc(bytes); }
  void release(void* memory, std::size_t /*bytes*/) noexcept override { std::free(memory); }
  // Only ever the world.
  std::unique_ptr<Group> connect(const Sizes& /*members*/) override {
    return std::make_unique<Links>(real_.world(), *this);
  }

  Backend& real_;
};

}  // namespace meshci::probes
