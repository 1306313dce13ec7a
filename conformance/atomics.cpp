#include <algorithm>
#include <cstdint>
#include <numeric>

#include "support.hpp"

using test::download;

namespace {

template <class Space, class T>
struct Contend {
  enum Cell : std::uint8_t { sum, least, most, swapped, claimed, winners, cells };
  test::Vector<Space, T> shared, tickets, handed_on;

  REFRAIN_FUNCTION void operator()(Index i) const {
    const auto own = static_cast<T>(i + 1);
    tickets(i) = rf::atomic_add(&shared(+sum), 1);
    rf::atomic_min(&shared(+least), own);
    rf::atomic_max(&shared(+most), own);
    handed_on(i) = rf::atomic_exchange(&shared(+swapped), own);
    if (rf::atomic_compare_exchange(&shared(+claimed), 0, own) == 0 &&
        rf::atomic_load(&shared(+claimed)) == own)
      rf::atomic_add(&shared(+winners), 1);
  }
};

template <class T, class Space>
void check_atomics(const Space& space, Index n) {
  using Body = Contend<Space, T>;
  CAPTURE(n);
  std::vector<T> first(Body::cells), numbers(n + 1);
  first[Body::least] = 99;
  std::iota(numbers.begin(), numbers.end(), T{0});
  const Body body{test::upload(space, first), {space, "tickets", n}, {space, "handed on", n}};
  rf::record(space, "contend", [&] { rf::parallel_for(space, "contend", n, body); }).launch();

  const std::vector<T> last = download(space, body.shared);
  CHECK(last[Body::least] == (n == 0 ? 99 : 1));
  CHECK(last[Body::most] == numbers.back());
  CHECK(last[Body::winners] == (n == 0 ? 0 : 1));
  const auto is_each_number_once = [&](const test::Vector<Space, T>& found, T left) {
    std::vector<T> values = download(space, found);
    values.push_back(left);
    std::ranges::sort(values);
    return values == numbers;
  };
  CHECK(is_each_number_once(body.tickets, last[Body::sum]));
  CHECK(is_each_number_once(body.handed_on, last[Body::swapped]));
}

}  // namespace

TEST_CASE_TEMPLATE("each atomic operation takes effect once, and gives what it found", Space,
                   ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  for (const Index n : {0, 1, 31, 33, 255, 257, 20'011}) {
    check_atomics<int>(space, n);
    check_atomics<std::uint64_t>(space, n);
    check_atomics<float>(space, n);
    check_atomics<double>(space, n);
  }
}

TEST_CASE_TEMPLATE("atomic extremes respect signs", Space, ALL_SPACES) {
  const Space space;
  const test::Vector<Space, Index> whole(space, "whole", 2);
  const test::Vector<Space, double> real(space, "real", 2);
  const test::Scalar<Space, unsigned> large(space, "large");
  rf::parallel_for(
      space, "extremes", rf::Range(-500, 300), REFRAIN_LAMBDA(Index i) {
        rf::atomic_min(&whole(0), i);
        rf::atomic_max(&whole(1), i);
        rf::atomic_min(&real(0), static_cast<double>(i) / 4);
        rf::atomic_max(&real(1), static_cast<double>(i) / 4);
        rf::atomic_max(large.data(), static_cast<unsigned>(i));
      });
  CHECK(download(space, whole) == std::vector<Index>{-500, 299});
  CHECK(download(space, real) == std::vector{-125.0, 74.75});
  CHECK(large.get() == ~0U);
}

TEST_CASE_TEMPLATE("atomics work in a team's scratch", Space, ALL_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Vector<Space, int> bins(space, "bins", 7);
  rf::parallel_for(
      space, "histogram", rf::Teams(50, 96).with_scratch<int>(7),
      REFRAIN_LAMBDA(const typename Space::Team& team) {
        const auto own = team.template scratch<int>(7);
        team.for_each(7, [&](int k) { own(k) = 0; });
        team.barrier();
        team.for_each(700, [&](int k) { rf::atomic_add(&own(k % 7), 1); });
        team.barrier();
        team.for_each(7, [&](int k) { rf::atomic_add(&bins(k), own(k)); });
      });
  CHECK(download(space, bins) == std::vector(7, 5000));
}

TEST_CASE_TEMPLATE("an atomic sum keeps subnormal floats", Space, ALL_SPACES) {
  const Space space;
  const test::Scalar<Space, float> sum(space, "sum");
  rf::parallel_for(
      space, "add", 100,
      REFRAIN_LAMBDA(Index i) { rf::atomic_add(sum.data(), i % 2 ? 0x1p-149F : 0); });
  CHECK(sum.get() == 50 * 0x1p-149F);
}
