#include <memory>
#include <utility>
#include <vector>

#include <refrain/checked/checked.hpp>

#include "deferring_queue.hpp"

namespace refrain::detail::checked {

void enqueue(Queue& queue, std::unique_ptr<Job> job) {
  static_cast<DeferringQueue&>(queue).launch(std::move(job));
}

void enqueue_independence_check(Queue& queue, std::vector<std::unique_ptr<Job>> jobs,
                                const void* state) {
  static_cast<DeferringQueue&>(queue).check_together(std::move(jobs), state);
}

}  // namespace refrain::detail::checked

namespace refrain {

using detail::checked::DeferringQueue;

Checked::Checked()
    : queue_(detail::default_queue(name(), []() -> std::shared_ptr<detail::Queue> {
        return std::make_shared<DeferringQueue>(true);
      })) {}

// Waiting kernels hold Views, which hold the queue. The last copy of the space runs them, which
// breaks that cycle and leaves their results to any View that outlives it.
Checked::Checked(const Options& options) {
  auto queue = std::make_shared<DeferringQueue>(options.trials);
  queue_ = {queue.get(), [queue](DeferringQueue*) mutable {
              queue->drain();
              queue.reset();
            }};
}

void Checked::launch_sort(const detail::SortJob& job) const {
  static_cast<DeferringQueue&>(*queue_).sort(job);
}

}  // namespace refrain
