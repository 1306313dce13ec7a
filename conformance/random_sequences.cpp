// Random sequences of operations give the same integers directly and under a StaticGraph.

#include <array>

#include "graph_support.hpp"

using test::Word;

namespace {

/// to_i = 3 to_i + from_{n - 1 - i} + shift + the last sum
template <class Space>
struct Stir {
  test::Vector<Space, Word> to, from;
  test::Scalar<Space, Word> sum;
  Word shift;
  REFRAIN_FUNCTION void operator()(Index i) const {
    to(i) = 3 * to(i) + from(from.size() - 1 - i) + shift + sum();
  }
};

enum class Action : std::uint8_t {
  stir,
  reduce,
  copy,
  fill,
  set,
  native,
  branches,
  recording,
  program,
  // These end a segment.
  fence,
  read,
  reallocate,
  host_task,
  count
};

/// Some memory, and actions on it whose arguments are drawn from a seed.
template <class Space>
class World {
 public:
  World(const Space& space, unsigned seed) : space_(space), random_(seed), sum_(space, "sum") {
    for (Vector& vector : vectors_) vector = Vector(space, "vector", size);
  }

  void act(Action action) {
    std::ranges::shuffle(vectors_, random_);
    auto& [a, b, c, d] = vectors_;
    // From one block to a grid, and now and then nothing.
    const Index n = random_() % 32 == 0 ? 0 : size >> random_() % 12;
    const Word value = random_();
    const auto stir = [space = space_, n, value, sum = sum_](const Vector& to, const Vector& from) {
      rf::parallel_for(space, "stir", n, Stir<Space>{to, from, sum, value});
    };
    switch (action) {
      case Action::stir: return stir(a, b);
      case Action::reduce:
        return rf::parallel_reduce(space_, "sum", n, test::AddUp<Space, Word>{a}, sum_);
      case Action::copy: return rf::deep_copy(space_, Vector(a.data(), n), Vector(b.data(), n));
      case Action::fill: return rf::deep_copy(space_, Vector(a.data(), n), value);
      case Action::set: return sum_.set(value);
      case Action::native:
        return rf::native(
            space_, "native",
            [stir, to = vectors_[0], from = vectors_[1]](const Space&) { stir(to, from); });
      case Action::branches:
        return rf::concurrently(space_, 2, [&](Index k) { stir(vectors_[k], vectors_[2 + k]); });
      case Action::recording:
        return rf::record(space_, "recording", [&] { stir(vectors_[2], vectors_[3]); }).launch();
      case Action::program: return run_program(n, static_cast<int>(value % 3), c, d);
      case Action::fence: return space_.fence();
      case Action::read: return seen_.push_back(sum_.get());
      case Action::reallocate: a = Vector(space_, "vector", size); return;
      default: return rf::host_task(space_, "task", [this] { sum_.set(sum_.get() + 1); });
    }
  }

  /// All that was read on the way, and all the memory.
  std::vector<Word> outcome() const {
    std::vector<Word> all = seen_;
    for (const Vector& vector : vectors_)
      for (const Word word : test::download(space_, vector)) all.push_back(word);
    all.push_back(sum_.get());
    all.push_back(state_.get().hash);
    return all;
  }

 private:
  using Vector = test::Vector<Space, Word>;
  static constexpr Index size = 20'001;

  void run_program(Index n, int passes, const Vector& a, const Vector& b) const {
    state_.set({.passes = passes});
    rf::run(space_, state_,
            rf::repeat_while(test::OuterGoesOn{}, rf::update_step("count", test::CountOuter{}),
                             rf::for_step("mix", n, test::Mix<Space>{a, b}),
                             rf::reduce_step("fold", n, rf::Sum<Word>{}, test::Fold<Space>{a, b},
                                             test::Absorb{})));
  }

  Space space_;
  std::mt19937_64 random_;
  test::Scalar<Space, Word> sum_;
  test::Scalar<Space, test::State> state_{space_, "state"};
  std::array<Vector, 4> vectors_;
  std::vector<Word> seen_;
};

template <class Space>
void check_sequences(const Space& space, unsigned seeds, int calls, unsigned longest) {
  Index refreshed = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    // A body has any action, or is one segment, or is only patterns and copies.
    const auto kinds =
        static_cast<unsigned>(std::array{Action::count, Action::fence, Action::native}[seed % 3]);
    const auto any_action = [&] { return static_cast<Action>(random() % kinds); };
    std::vector<Action> body(1 + random() % longest);
    std::ranges::generate(body, any_action);

    World<Space> direct(space, seed), deferred(space, seed);
    rf::StaticGraph graph(space);
    for (int call = 0; call < calls; ++call) {
      if (random() % 4 == 0) body[random() % body.size()] = any_action();
      for (const Action action : body) direct.act(action);
      graph([&] {
        for (const Action action : body) deferred.act(action);
      });
    }
    CHECK(deferred.outcome() == direct.outcome());
    CHECK(graph.counters().direct == (test::HasGraphs<Space> ? 0 : calls));
    refreshed += graph.counters().refreshed;
  }
  CHECK((refreshed > 0) == test::HasGraphs<Space>);
}

}  // namespace

TEST_CASE_TEMPLATE("short random sequences agree with and without StaticGraph", Space,
                   GRAPH_SPACES) {
  check_sequences(test::each_variant<Space>(), 4, 4, 8);
}

TEST_CASE_TEMPLATE("long random sequences agree with and without StaticGraph" *
                       doctest::test_suite("huge"),
                   Space, GRAPH_SPACES) {
  check_sequences(test::each_variant<Space>(), 30, 10, 50);
}
