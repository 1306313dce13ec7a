#include <numeric>

#include "graph_support.hpp"

namespace tables {

/// to = 3 from, reversed, plus the pass. The reversal needs the barrier before it.
template <class Space>
struct Mirror {
  test::Vector<Space, unsigned> to, from;

  REFRAIN_FUNCTION void operator()(Index i, int pass) const {
    to(i) = 3 * from(from.size() - 1 - i % from.size()) + pass;
  }
};

}  // namespace tables

TEST_CASE_TEMPLATE("a table runs its steps in order, however many it has", Space, ALL_SPACES) {
  const Space space = test::each_brisk_variant<Space>();
  using Step = decltype(rf::for_step("", 0, tables::Mirror<Space>{}));
  for (const Index n : {50, 1500, 40'000}) {  // fused, they are a block, a cluster and a grid
    for (const int count : {0, 1, 7}) {
      std::vector<test::Vector<Space, unsigned>> vectors;
      std::vector<std::vector<unsigned>> expected;
      for (int k = 0; k <= count; ++k) {
        expected.emplace_back(n - 7 * k, 1);
        std::iota(expected.back().begin(), expected.back().end(), k);
        vectors.push_back(test::upload(space, expected.back()));
      }
      // Steps 2 and 3 read what step 1 does, and so are independent of it.
      const auto source = [](int k) { return k == 2 || k == 3 ? 0 : k - 1; };
      rf::StepTable<Step, 7> table;
      for (int k = 1; k <= count; ++k) {
        const Step step = rf::for_step("mirror", n - 7 * k,
                                       tables::Mirror<Space>{vectors[k], vectors[source(k)]});
        source(k) == k - 1 ? table.add(step) : table.add_independent(step);
        const std::vector<unsigned>& from = expected[source(k)];
        for (Index i = 0; i < n - 7 * k; ++i) expected[k][i] = 3 * from.rbegin()[i] + 2;
      }
      CHECK(table.size() == count);
      if (count == 7) CHECK_ERROR(table.add(table[0]), "the table is full at 7 steps");

      const test::Scalar<Space, int> pass(space, "pass");
      rf::run(space, pass,
              rf::repeat_while(test::Below{2}, rf::update_step("count", test::Increment{}), table));
      for (int k = 0; k <= count; ++k) CHECK(test::download(space, vectors[k]) == expected[k]);
    }
  }
}
