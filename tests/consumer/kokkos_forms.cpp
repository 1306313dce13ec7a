// What a Kokkos user types. Beside each is part of the sentence that the compiler must answer with.

#include <refrain/refrain.hpp>

namespace rf = refrain;

void use(const rf::DefaultSpace& space, rf::View<double*> x, const rf::Scalar<double>& dt,
         const rf::Team& team, double total) {
  const auto body = [](rf::Index) {};
  const auto add = [](rf::Index, double&) {};
  const rf::Max<double> most;
  // clang-format off
  rf::View<double*>("x", 3);  // a View is made on a space
  rf::View<double*[3]>(space, "x");  // an extent for each
  rf::View<rf::View<double*>*>();  // cannot hold Views
  rf::View<double*, rf::OpenMP>();  // a View names a memory
  rf::parallel_for("k", 3, body);  // write rf::parallel_for.space
  rf::parallel_reduce("k", 3, add, total);  // write rf::parallel_reduce.space, label, n, body
  rf::parallel_reduce(space, "k", 3, add, most, total);  // the reducer goes before the body
  rf::parallel_reduce(space, "k", 3, add, rf::Max<double>(total));  // a reducer holds no result
  rf::deep_copy(x, 0.0);  // write rf::deep_copy.space
  rf::resize(x, 3);  // write rf::resize.space
  rf::resize(space, std::as_const(x), 3);  // do not declare it const
  rf::parallel_reduce(space, "k", 3, add, rf::View<double>());  // a result on the device is a Scalar
  team.reduce(3, add, total);  // write total = team.reduce
  rf::initialize();  // needs no starting
  rf::View<double*, rf::HostSpace>();  // write rf::Host
  rf::sort(x);  // write rf::sort.space
  rf::fence();  // write space.fence
  rf::create_mirror_view_and_copy(rf::Host{}, x);  // it takes the space that copies
  rf::subview(x, rf::ALL);  // write rf::whole
  rf::subview(x, std::pair(1, 2));  // in place of a pair
  rf::parallel_for(space, "k", rf::RangePolicy<>(0, 3), body);  // write rf::Range
  rf::MDRangePolicy<rf::Rank<2>>({0, 0}, {3, 3});  // write rf::MDRange
  rf::TeamPolicy<>(3, 32);  // write rf::Teams
  rf::Teams(3, rf::AUTO);  // write rf::auto_size
  rf::parallel_for(rf::TeamThreadRange(team, 3), body);  // write team.for_each
  team.league_rank();  // write team.index
  rf::atomic_fetch_add(&total, 1);  // write rf::atomic_add
  rf::deep_copy(space, total, dt);  // write value = scalar.get
  rf::deep_copy(space, dt, 1);  // write scalar.set
  rf::reduce_step("k", 3, add, [](double&, double) {});  // a step names its reducer
  total *= dt;  // a Scalar is not its value
  rf::run(space, dt, rf::repeat_while([](double) { return true; }, [] {}));  // a function is no step
  // clang-format on
}
