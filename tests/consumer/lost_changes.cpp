// Each of these bodies takes by value, or returns, what it is meant to change, and must not
// compile.

#include <refrain/refrain.hpp>

namespace rf = refrain;

void use(const rf::DefaultSpace& space, const rf::Scalar<int>& n) {
  const auto add = REFRAIN_LAMBDA(rf::Index, int){};
  rf::parallel_reduce(space, "reduce", rf::MDRange(1, 1),
                      REFRAIN_LAMBDA(rf::Index, rf::Index, int){}, n);
  rf::parallel_scan(space, "split", 1, rf::inclusive(add, add), n);
  rf::parallel_scan(space, "scan", 1, REFRAIN_LAMBDA(rf::Index, int, bool){}, n);
  rf::parallel_for(
      space, "team", rf::Teams(1, 1),
      REFRAIN_LAMBDA(const rf::Team& team) { team.reduce(1, rf::Sum<int>{}, [](int, int) {}); });
  rf::parallel_for(
      space, "team scan", rf::Teams(1, 1), REFRAIN_LAMBDA(const rf::Team& team) {
        team.scan(1, rf::Sum<int>{}, rf::inclusive([](rf::Index, int) {}, [](rf::Index, int) {}));
      });
  rf::run(space, n,
          rf::scan_step(
              "returned", 1, rf::Sum<int>{}, [](rf::Index, int&, bool) {},
              [](const int& count, int total) { return count + total; }));
  rf::run(space, n, rf::update_step("update", REFRAIN_LAMBDA(int){}));
  rf::run(space, n,
          rf::reduce_step("step", 1, rf::Sum<int>{}, REFRAIN_LAMBDA(rf::Index, const int&, int){},
                          REFRAIN_LAMBDA(int, int){}));
}
