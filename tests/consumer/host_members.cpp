// Each of these members lacks REFRAIN_FUNCTION, though the library would call it from a kernel. The
// compiler must name every one, even when the library's headers are system headers.

#include <refrain/refrain.hpp>

namespace rf = refrain;

struct PlainObjective {
  double operator()(const rf::Position<double>& x) const { return x[0]; }
};

struct TeamObjective {
  double operator()(const rf::Team&, const rf::Position<double>& x) const { return x[0]; }
};

struct Matrix {
  using value_type = double;
  REFRAIN_FUNCTION static rf::Index rows() { return 1; }
  double diagonal(rf::Index) const { return 1; }
  template <class Vector>
  double times(rf::Index i, const Vector& v) const {
    return v(i);
  }
};

struct Total {
  double value;
  Total operator+(const Total& other) const { return {value + other.value}; }
};

struct LaneBody {
  void operator()(int) const {}
};

template <int>
struct Entries {
  double operator()(rf::Index) const { return 1; }
};

void multiply(const rf::View<double*>& y, const rf::CsrView<double>& csr,
              const rf::SparseMatrix<double>& sparse, const rf::Jacobi<double>& jacobi,
              const rf::BlockJacobi<double>& blocks) {
  rf::parallel_for(
      rf::DefaultSpace{}, "times", 1, REFRAIN_LAMBDA(rf::Index i) {
        y(i) = csr.times(i, Entries<1>{}) + sparse.times(i, Entries<2>{}) +
               jacobi.times(i, Entries<3>{}) + blocks.times(i, Entries<4>{});
      });
}

void use(const rf::DefaultSpace& space, const rf::View<double*>& v) {
  rf::ParticleSwarm swarm(space, {.lower = {0}, .upper = {1}});
  swarm.minimize(PlainObjective{});
  swarm.minimize(TeamObjective{});
  rf::ConjugateGradient(space, Matrix{}, rf::Jacobi(space, Matrix{})).solve(v, v);
  Total total{};
  rf::parallel_reduce(space, "total", 1, REFRAIN_LAMBDA(rf::Index, Total&){}, total);
  rf::parallel_for(
      space, "lanes", rf::Teams(1, 1),
      REFRAIN_LAMBDA(const rf::Team& team) { team.for_each(1, LaneBody{}); });
}
