// Also shows that a backend needs no more than the concept asks: this one has no lowering of its
// own.

#include <map>

#include "systems.hpp"

namespace {

/// Keeps count of the memory in use.
class CountingQueue final : public rf::detail::Queue {
 public:
  std::size_t bytes_held = 0, allocations = 0;

  void* allocate(std::size_t bytes) override {
    void* memory = host_.allocate(bytes);
    bytes_held += sizes_[memory] = bytes;
    ++allocations;
    return memory;
  }
  void release(void* memory) noexcept override {
    bytes_held -= sizes_.find(memory)->second;
    host_.release(memory);
  }
  void copy(void* to, const void* from, std::size_t bytes) override { host_.copy(to, from, bytes); }
  void copy_and_wait(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
  }
  void fill(void* to, const void* value, std::size_t bytes, Index count) override {
    host_.fill(to, value, bytes, count);
  }
  void wait() override {}
  void* result_slot() override { return host_.result_slot(); }

 private:
  Queue& host_ = rf::OpenMP{}.queue();
  std::map<void*, std::size_t> sizes_;
};

class Counting : private rf::OpenMP {
 public:
  using OpenMP::available, OpenMP::fence, OpenMP::launch_for, OpenMP::launch_reduce, OpenMP::Memory,
      OpenMP::name, OpenMP::Team;

  CountingQueue& queue() const { return *counting_; }

 private:
  std::shared_ptr<CountingQueue> counting_ = std::make_shared<CountingQueue>();
};

}  // namespace

TEST_CASE("Jacobi CG holds four vectors, allocates none to solve, and keeps neither b nor x") {
  const Counting space;
  const CountingQueue& queue = space.queue();
  const auto a = rf::to_csr_view(space, rf::poisson2d(50));
  const std::size_t matrix_bytes = queue.bytes_held, vector_bytes = sizeof(double) * 2500;
  rf::ConjugateGradient cg(space, a, rf::Jacobi(space, a));
  {
    const auto b = test::upload(space, test::random_vector(a.rows()));
    const test::Vector<Counting, double> x(space, "x", a.rows());
    const std::size_t allocations = queue.allocations;
    CHECK(cg.solve(b, x).status == rf::SolveStatus::converged);
    CHECK(queue.allocations == allocations);
  }
  CHECK(cg.plan().lowering == "host");
  CHECK((queue.bytes_held - matrix_bytes) / vector_bytes == 4);
}
