// A method that never counts its iterations must not hang a GPU.

#include "systems.hpp"

namespace endless {

/// Richardson's iteration with so small a step that it gets nowhere. Its loop has an update only if
/// it `reduces`.
template <bool reduces>
struct Method {
  static constexpr std::string_view name = "Endless", label = "endless";
  static constexpr rf::Matrices matrices = rf::Matrices::any;

  struct State : rf::Convergence {
    double squared = 0;
  };

  template <class System>
  static rf::Step auto program(const System& system) {
    using namespace rf::statements;
    const auto& [a, m, x, r, w] = system.names();
    const Vector<0> v;
    const auto pass = [&, x = x, r = r] {
      if constexpr (reduces)
        return system.steps("pass", x += 1e-9 * r, Number<&State::squared>{} = dot(r, r));
      else
        return system.steps("pass", x += 1e-9 * r);
    };
    return system.until_converged(v, system.steps("start", r = scale * v),
                                  rf::repeat_while(iterating, pass()));
  }
};

}  // namespace endless

TEST_CASE_TEMPLATE("a method that never calls count ends, alone and in a batch", Space,
                   CUDA_SPACES) {
  const Space space = test::each_variant<Space>();
  const auto a = rf::to_csr_view(space, rf::poisson2d(5));
  const auto b = test::upload(space, Doubles(25, 1));
  const test::Vector<Space, double> x(space, "x", 25);
  CHECK(rf::make_solver<endless::Method<true>>(space, a).solve(b, x).status ==
        rf::SolveStatus::count_not_called);
  CHECK(rf::make_solver<endless::Method<false>>(space, a).solve(b, x).status ==
        rf::SolveStatus::count_not_called);

  const rf::View<double**, typename Space::Memory> sides(space, "b", 25, 3), xs(space, "x", 25, 3);
  rf::deep_copy(space, sides, 1.0);
  auto batch = rf::make_solver<endless::Method<true>>(space, rf::BatchMatrix(space, a, 3));
  for (const rf::SolveResult& result : batch.solve(sides, xs))
    CHECK(result.status == rf::SolveStatus::count_not_called);
}
