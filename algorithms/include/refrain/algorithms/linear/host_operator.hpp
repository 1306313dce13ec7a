#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <refrain/core/base/error.hpp>
#include <refrain/core/graph/foreign_work.hpp>
#include <refrain/core/view/copy.hpp>

namespace refrain {

/// An operator or preconditioner that only the host can apply, such as another library's
/// factorisation.
///
/// Each product waits, and on a device copies a vector each way, so a solve with one is driven from
/// the host. Copies share the function.
template <std::floating_point T = double>
class HostOperator {
 public:
  /// The type of an entry.
  using value_type = T;
  /// Computes `out = A in` in host memory.
  using Function = std::function<void(std::span<const T> in, std::span<T> out)>;
  /// `apply` always queues the same, so a solver records it once.
  static constexpr bool is_steady = true;

  /// Wraps `function(in, out)`, which must set all of `out`. What the function throws propagates
  /// out of the solve.
  HostOperator(Index rows, Function function)
      : rows_(rows), function_(std::make_shared<const Function>(std::move(function))) {
    if (!*function_) detail::fail("HostOperator", {}, "the function is empty");
  }

  /// The number of rows, and of columns.
  Index rows() const { return rows_; }

  /// Sets `out = A in` in a host task. It can be recorded.
  template <ExecutionSpace Space>
  void apply(const Space& space, const View<const T*, typename Space::Memory>& in,
             const View<T*, typename Space::Memory>& out) const {
    detail::check_vectors("HostOperator", rows_, detail::footprint_of(in),
                          detail::footprint_of(out));
    host_task(space, "host operator", [space, in, out, function = function_] {
      const auto size = static_cast<std::size_t>(in.size());
      if constexpr (Space::Memory::host_accessible) {
        (*function)({in.data(), size}, {out.data(), size});
      } else {
        std::vector<T> result(size);
        (*function)(detail::download(space, in), result);
        deep_copy(space, out, View<const T*, Host>(result.data(), size));
      }
    });
  }

 private:
  Index rows_;
  std::shared_ptr<const Function> function_;
};

}  // namespace refrain
