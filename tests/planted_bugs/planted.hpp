#pragma once

// Mistakes that a GPU would punish. Each passes on OpenMP with one thread, and must fail on
// Checked.

#include <numeric>
#include <string>

#include "support.hpp"

using rf::Checked;
using test::download;

namespace planted {

template <class Space>
using Ints = test::Vector<Space, int>;

/// `mistake(space)` says whether it got the answer that its author expects.
template <class Mistake>
void check_caught(const Mistake& mistake, const std::string& cause) {
  CHECK(mistake(rf::OpenMP({.threads = 1})));
  const Checked space(Checked::Options{});
  CHECK_ERROR(mistake(space), cause);
  CHECK(test::Scalar<Checked, int>(space, "still works", 3).get() == 3);
}

}  // namespace planted
