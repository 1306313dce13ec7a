#include <refrain/checked/checked.hpp>

#include "queue.hpp"

namespace refrain {

using detail::checked::DeferringQueue;

Checked::Checked()
    : queue_(detail::default_queue(name(), []() -> std::shared_ptr<detail::Queue> {
        return std::make_shared<DeferringQueue>(true);
      })) {}

// Waiting kernels hold Views, which hold the queue. The last copy of the space runs them, which
// breaks that ring and leaves their results to any View that outlives it.
Checked::Checked(const Options& options) {
  auto queue = std::make_shared<DeferringQueue>(options.trials);
  queue_ = {queue.get(), [queue](DeferringQueue*) mutable {
              queue->catch_up();
              queue.reset();
            }};
}

}  // namespace refrain
