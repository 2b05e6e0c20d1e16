#include "server/service/hub.h"

#include <sys/eventfd.h>

#include "common/platform/clock.h"

namespace meshci::service {

Hub::Hub(store::StateDir state, Config config)
    : last_turn(platform::now()),
      state_(std::move(state)),
      wakes_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      config_(std::make_shared<const Config>(std::move(config))) {
  if (!wakes_) platform::throw_errno("make an eventfd");
}

store::Store Hub::open_store() const {
  auto store = store::Store::open(state_.path, store::Access::create);
  if (!store) throw EnvironmentError(store.error().file + ": " + store.error().message);
  return std::move(*store);
}

std::shared_ptr<const Config> Hub::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

void Hub::set_config(Config config) {
  const std::scoped_lock lock(mutex_);
  config_ = std::make_shared<const Config>(std::move(config));
}

void Hub::wake() const { ::eventfd_write(wakes_.get(), 1); }

void Hub::attend(std::int64_t pipeline_id, platform::Descriptor attendance) {
  const std::scoped_lock lock(mutex_);
  attended_.insert_or_assign(pipeline_id, std::move(attendance));
  wake();
}

void Hub::let_go(std::int64_t pipeline_id) {
  const std::scoped_lock lock(mutex_);
  attended_.erase(pipeline_id);
}

}  // namespace meshci::service
