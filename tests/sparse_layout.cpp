#include <numeric>

#include "support.hpp"

namespace {

constexpr rf::detail::Capacity hopper{.lanes = 32, .threads = 132 * 1024};

template <class Length>
auto layout_for(Index rows, const Length& length, rf::detail::Capacity capacity = hopper) {
  std::vector<Index> offsets{0};
  for (Index i = 0; i < rows; ++i) offsets.push_back(offsets.back() + length(i));
  return rf::detail::sparse::choose_layout(rf::OpenMP{}, {offsets.data(), offsets.size()},
                                           capacity);
}

}  // namespace

TEST_CASE("even rows lie in slices of one size, with lanes by their length") {
  const auto stencil = layout_for(10'000, [](Index i) { return i % 100 == 0 ? 4 : 5; });
  CHECK(stencil.sliced);
  CHECK(stencil.starts.size() == 0);
  CHECK(stencil.lanes == 1);
  CHECK(stencil.slots == 10'016 * 5);
  CHECK(layout_for(5000, [](Index) { return 81; }).lanes == 16);
  CHECK(layout_for(500'000, [](Index) { return 27; }).lanes == 1);  // the device is full anyway
  CHECK(!layout_for(100, [](Index) { return 5; }, {}).sliced);
}

TEST_CASE("rows are not padded where that would cost much") {
  const auto ragged = layout_for(320'000, [](Index i) { return i % 32 == 0 ? 30 : 2; });
  CHECK(!ragged.sliced);
  CHECK(ragged.slots == 10'000 * (30 + 31 * 2));
}

TEST_CASE("very long rows are set apart in pieces, and entries count past 2^32") {
  constexpr Index vast = Index{1} << 33;
  const auto arrow = layout_for(1000, [](Index i) { return i == 7 ? vast : 3; });
  CHECK(arrow.longest == 3);
  CHECK(arrow.first_pieces[7] == 0);
  CHECK(arrow.first_pieces[8] == arrow.piece_sources.size());
  CHECK(arrow.piece_sources(0) == 21);
  CHECK(arrow.long_entries == vast);
  CHECK(layout_for(100'000, [](Index) { return 64'000; }).slots == 6'400'000'000);
}
