// Times programs such as users write, on a GPU, beside their host loops and in every lowering.

#include <CLI/CLI.hpp>

#include <initializer_list>
#include <string>
#include <vector>

#include "../examples/shock_tube/time_step.hpp"
#include "forms.hpp"
#include "guarded_main.hpp"
#include "particles.hpp"
#include "program_bodies.hpp"

namespace refrain::perf {

struct PassesLeft {
  REFRAIN_FUNCTION bool operator()(int left) const { return left > 0; }
};
struct CountPass {
  REFRAIN_FUNCTION void operator()(int& left) const { --left; }
};

namespace {

class Cases {
 public:
  Cases(double seconds, bool small) : seconds_(seconds), small_(small) {}

  template <tube::Order order>
  void euler(const std::string& name) const {
    for (const Index n : sizes({8, 16, 24, 32, 64, 128, 256})) {
      const tube::Flow<CudaMemory> flow(space_, {n, n, n});
      const int passes = n <= 32 ? 200 : n == 64 ? 60 : n == 128 ? 15 : 4;
      const auto fill = [&](const auto& space) {
        parallel_for(space, "fill", flow.cells(), tube::Fill<CudaMemory>{flow.u});
      };
      compare_forms(name + ", " + std::to_string(n) + "^3", seconds_, passes,
                    tube::Clock{.next_output = 1e9, .most_steps = passes},
                    tube::time_steps<order>(flow), fill, flow.u);
    }
  }

  void particles() const {
    constexpr int passes = 50;
    for (const Index side : sizes({16, 64, 256, 1024})) {
      const discs::Discs all(space_, side);
      const auto scatter = [&](const auto& space) {
        parallel_for(space, "scatter", all.size(), discs::Scatter{all});
      };
      compare_forms("particles, " + std::to_string(all.size()), seconds_, passes,
                    discs::State{.steps_left = passes}, discs::steps(all), scatter, all.x);
    }
  }

  void stencil() const {
    for (const Index n : sizes({32, 64, 128, 256, 512})) {
      const View<double***, CudaMemory> u(space_, "u", n, n, n), v(space_, "v", n, n, n);
      two_steps("stencil, " + std::to_string(n) + "^3", n < 256 ? 400 : 30,
                MDRange({1, 1, 1}, {n - 1, n - 1, n - 1}), Smooth{v, u}, Smooth{u, v}, u, 1);
    }
  }

  void copies() const {
    for (const Index n : sizes({1 << 10, 1 << 17, 1 << 21, 1 << 24})) {
      const Doubles x(space_, "x", n), y(space_, "y", n);
      two_steps("copies, " + std::to_string(n), 200, n, Relax{y, x}, Relax{x, y}, x);
    }
  }

  void pendulums() const {
    for (const Index n : sizes({128, 512, 1024, 2048, 8192, 16'384, 32'768, 1 << 20})) {
      const Doubles x(space_, "x", n);
      two_steps("pendulums, " + std::to_string(n), 30, n, Swing{x}, Swing{x}, x);
    }
  }

  template <int species>
  void cells() const {
    for (const Index n : sizes({1 << 10, 1 << 17, 1 << 22})) {
      const View<double**, CudaMemory> y(space_, "y", n, species);
      two_steps(square(species) + " solves, " + std::to_string(n), n < 1 << 20 ? 200 : 10, n,
                React<species>{y}, React<species>{y}, y);
    }
  }

  template <int species>
  void swarm() const {
    constexpr int iterations = 50;
    for (const Index particles : sizes({256, 1024, 16'384})) {
      const std::string row =
          "swarm, " + square(species) + " objective, " + std::to_string(particles);
      each_lowering([&](const std::string& column, const auto& space) {
        ParticleSwarm swarm(space, {.lower = std::vector(species, 0.1),
                                    .upper = std::vector(species, 2.0),
                                    .particles = static_cast<int>(particles),
                                    .stop = {.max_iterations = iterations}});
        const auto minimize = [&] { swarm.minimize(Misfit<species>{}); };
        report("programs", row, column,
               median_microseconds(seconds_, [] {}, minimize) / (iterations + 1));
        note_plan(row, column, swarm.plan(Misfit<species>{}));
      });
    }
  }

  template <int species>
  void cg() const {
    constexpr int iterations = 100;
    for (const Index n : sizes({1 << 10, 1 << 17, 1 << 20})) {
      const std::string row = "CG, " + square(species) + " in each row, " + std::to_string(n);
      const Doubles b(space_, "b", n), x(space_, "x", n);
      each_lowering([&](const std::string& column, const auto& space) {
        ConjugateGradient solver(space, ReactingLaplacian<species>{n},
                                 {.max_iterations = iterations});
        const auto prepare = [&] {
          deep_copy(space, b, 1.0);
          deep_copy(space, x, 0.0);
          space.fence();
        };
        report("programs", row, column,
               median_microseconds(seconds_, prepare, [&] { solver.solve(b, x); }) / iterations);
        note_plan(row, column, solver.plan());
      });
    }
  }

  void temporaries() const {
    constexpr int steps = 40;
    const CudaGraph space;
    StaticGraph graph(space);
    for (const Index n : sizes({1 << 10, 1 << 17, 1 << 20, 1 << 24})) {
      const Doubles x(space, "x", n), kept(space, "kept", n);
      const auto use = [&](const Doubles& between) {
        parallel_for(space, "out", n, Relax{between, x});
        parallel_for(space, "back", n, Relax{x, between});
      };
      const auto time = [&](const std::string& row, const auto& step) {
        const auto work = [&] {
          for (int k = 0; k < steps; ++k) step();
          space.fence();
        };
        report("temporaries", row, std::to_string(n),
               median_microseconds(seconds_, [] {}, work) / steps);
      };
      const auto with_temporary = [&] { use(Doubles(space, "temporary", n)); };
      time("made beforehand", [&] { use(kept); });
      time("a temporary", with_temporary);
      time("the same in a `StaticGraph`", [&] { graph(with_temporary); });
      time("the same in a recording",
           [step = record(space, "step", with_temporary)] { step.launch(); });
    }
  }

  /// What a whole `run` of one Euler step costs as a graph.
  void reruns() const {
    const CudaGraph space({.lowering = Lowering::graph});
    const tube::Flow<CudaMemory> flow(space, {8, 8, 8});
    const Scalar<tube::Clock, CudaMemory> clock(space, "clock");
    parallel_for(space, "fill", flow.cells(), tube::Fill<CudaMemory>{flow.u});
    const auto make = [&] { return tube::time_steps<tube::Order::first>(flow); };
    const auto time = [&](const std::string& row, const auto& launch) {
      const auto prepare = [&] {
        clock.set({.next_output = 1e9, .most_steps = 1});
        space.fence();
      };
      report("reruns", row, "Microseconds", median_microseconds(seconds_, prepare, [&] {
               launch();
               space.fence();
             }));
    };
    time("a recording of the `run`", [recorded = record(space, "run", [&] {
                                        run(space, clock, make());
                                      })] { recorded.launch(); });
    time("`run` again", [&, program = make()] { run(space, clock, program); });
    time("`run` of a program made anew", [&] { run(space, clock, make()); });
  }

 private:
  std::vector<Index> sizes(std::initializer_list<Index> all) const {
    return {all.begin(), small_ ? all.begin() + 1 : all.end()};
  }
  static std::string square(int n) { return std::to_string(n) + "x" + std::to_string(n); }

  static void note_plan(const std::string& row, const std::string& column, const Plan& chosen) {
    if (column != "`automatic`") return;
    report("programs", row, "which is", chosen.lowering);
    report("program plans", row, "because", chosen.reason);
  }

  template <class Policy, class Body, class Result>
  void two_steps(const std::string& row, int passes, const Policy& policy, const Body& first,
                 const Body& second, const Result& result, double start = 0) const {
    const auto program =
        repeat_while(PassesLeft{}, for_step("first", policy, first),
                     for_step("second", policy, second), update_step("count", CountPass{}));
    const auto reset = [&](const auto& space) { deep_copy(space, result, start); };
    compare_forms(row, seconds_, passes, passes, program, reset, result);
  }

  Cuda space_;
  double seconds_;
  bool small_;
};

int time_programs(int count, char** words) {
  double seconds = 0.05;
  bool small = false;
  CLI::App app("Times programs beside their host loops, in every lowering.");
  app.add_option("--seconds", seconds, "How long to time each figure")->capture_default_str();
  app.add_flag("--small", small, "Only the smallest size of each");
  CLI11_PARSE(app, count, words);

  if (!runs("gpu", CudaGraph::available())) return 0;
  const Cases cases(seconds, small);
  cases.euler<tube::Order::first>("Euler, first order");
  cases.euler<tube::Order::fifth>("Euler, WENO5");
  cases.stencil();
  cases.copies();
  cases.pendulums();
  cases.cells<6>();
  cases.cells<10>();
  cases.swarm<6>();
  cases.cg<10>();
  cases.temporaries();
  cases.reruns();
  cases.particles();
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::time_programs, count, words);
}
