#pragma once

#include <array>
#include <numeric>

#include "graph_support.hpp"

namespace test {

/// Like the State of restarted GMRES, its array is indexed at run time.
template <int size>
struct Table {
  std::array<int, size> entries{};
  int pass = 0;
};
template <class Space>
struct LookUp {
  test::Vector<Space, int> x;

  template <int size>
  REFRAIN_FUNCTION void operator()(Index i, const Table<size>& table, int& sum) const {
    sum += x(i) += table.entries[i % size];
  }
};
struct TableControl {
  template <int size>
  REFRAIN_FUNCTION bool operator()(const Table<size>& table) const {
    return table.pass < 3;
  }
  template <int size>
  REFRAIN_FUNCTION void operator()(Table<size>& table, int sum) const {
    table.entries[size - 1 - table.pass++] += sum % 1000;
  }
};

template <int size, class Space>
void check_large_state(const Space& space) {
  for (const Index n : {Index{100}, Index{2000}, Index{3} * size}) {
    Table<size> table;
    std::iota(table.entries.begin(), table.entries.end(), 1);
    for (int& entry : table.entries) entry %= 97;
    const test::Scalar<Space, Table<size>> state(space, "table", table);
    const test::Vector<Space, int> x(space, "x", n);
    rf::run(space, state,
            rf::repeat_while(TableControl{}, rf::reduce_step("look up", n, rf::Sum<int>{},
                                                             LookUp<Space>{x}, TableControl{})));
    std::vector<int> expected(n);
    while (table.pass < 3) {
      int sum = 0;
      for (Index i = 0; i < n; ++i) sum += expected[i] += table.entries[i % size];
      TableControl{}(table, sum);
    }
    CHECK(download(space, x) == expected);
    CHECK(state.get().entries == table.entries);
  }
}

}  // namespace test
