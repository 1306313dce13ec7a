// Each of these would go wrong on a GPU, and must not compile.

#include <refrain/refrain.hpp>

double host_only(double value);

struct Model {
  refrain::View<double*> x;

  void step() const {
#if defined(HOST_CALL)
    refrain::parallel_for(
        refrain::DefaultSpace{}, "step", 1, REFRAIN_LAMBDA(refrain::Index) { host_only(1); });
#elif defined(CAPTURED_THIS)
    refrain::parallel_for(
        refrain::DefaultSpace{}, "step", 1, REFRAIN_LAMBDA(refrain::Index i) { x(i) = 1; });
#elif defined(PLAIN_LAMBDA)
    refrain::parallel_for(refrain::DefaultSpace{}, "step", 1, [](refrain::Index) {});
#endif
  }
};

void use(const Model& model) { model.step(); }
