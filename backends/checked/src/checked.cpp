#include <refrain/checked/checked.hpp>

#include "queue.hpp"

namespace refrain {

using detail::checked::DeferringQueue;

// It is never destroyed, so that no kernel runs while the program ends.
Checked::Checked() {
  static const auto* const default_queue =
      new std::shared_ptr(std::make_shared<DeferringQueue>(true));
  queue_ = *default_queue;
}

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
