#pragma once

// A program over several ranks: the host walks the steps, and each reduction is an all-gather.

#include <array>
#include <string>
#include <string_view>

#include <refrain/core/backend/detail/operation.hpp>
#include <refrain/core/program/detail/host_lowering.hpp>
#include <refrain/core/view/scalar.hpp>
#include <refrain/mpi/ranks.hpp>

namespace refrain::detail::mpi {

/// A step in which the host calls `pass(state)` to pass messages.
template <class Pass>
struct MessageStep {
  static constexpr std::string_view kind = "messages";
  static constexpr Outline outline{};
  Label label;
  Pass pass;
};

template <class Pass>
MessageStep<Pass> message_step(std::string_view label, const Pass& pass) {
  return {Label(label), pass};
}

/// A reduction in two steps, with other steps between. The first has this in place of an update,
/// and neither waits nor communicates.
struct FirstPart {
  template <class State, class Value>
  void operator()(State&, const Value&) const {}
};
/// The second's update gets the total of both.
template <class Update>
struct SecondPart : Update {};

template <class Local, class State>
class Runner {
 public:
  Runner(HostRunner<Local, State>& host, Ranks& ranks) : host_(host), ranks_(ranks) {}

  template <class Condition>
  bool holds(const Condition& condition) const {
    return host_.holds(condition);
  }
  template <class P, class Body>
  void operator()(const ForStep<P, Body>& step) {
    if (!is_void(step)) ranks_.attempt([&, this] { host_(step); });
  }
  template <class... Steps>
  void operator()(const Independent<Steps...>& group) {
    walk(*this, group.members);
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ScanStep<P, R, Body, Update>& step) {
    Span span{};  // a rank whose length is out of range still comes to the all-gathers
    ranks_.attempt([&, this] {
      const auto own = domain_for(step, host_.state());
      span = {own.first, own.count};
    });
    const auto total = host_.scanned(step, [&, this](const auto& body) {
      return scan_over_ranks(host_.space, ranks_, step.label.text(), span, step.reducer, body);
    });
    step.update(host_.state(), total);
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ReduceStep<P, R, Body, Update>& step) {
    update(step, [&, this] { return host_.total_of(step); });
  }
  template <class P, class R, class Body>
  void operator()(const ReduceStep<P, R, Body, FirstPart>& step) {
    ranks_.attempt([&, this] { launch_part(step, 0); });
  }
  template <class P, class R, class Body, class Update>
  void operator()(const ReduceStep<P, R, Body, SecondPart<Update>>& step) {
    update(step, [&, this] {
      launch_part(step, 1);
      const auto [first, second] = read_back(host_.space.queue(), parts<R>());
      return step.reducer.join(first, second);
    });
  }
  template <class Update>
  void operator()(const UpdateStep<Update>& step) {
    host_(step);
  }
  void operator()(const RecordingStep& step) {
    ranks_.persist([&, this] { host_(step); });
  }
  template <class Pass>
  void operator()(const MessageStep<Pass>& step) {
    const ProfiledRange range(host_.space.queue(), step.label.text());
    step.pass(host_.state());
  }

 private:
  template <class Step, class Compute>
  void update(const Step& step, const Compute& own_total) {
    const auto total = ranks_.reduce(step.reducer, own_total, ranks_.size());
    step.update(host_.state(), total);
  }

  template <class R, class Parts = std::array<typename R::value_type, 2>>
  Parts* parts() const {
    static_assert(sizeof(Parts) <= max_reduction_bytes);
    return static_cast<Parts*>(host_.space.queue().result_slot());
  }

  template <class P, class R, class Body, class Update>
  void launch_part(const ReduceStep<P, R, Body, Update>& step, int part) const {
    host_.space.launch_reduce(step.label.text(), step.domain, step.reducer, step.body,
                              parts<R>()->data() + part, host_.state());
  }

  HostRunner<Local, State>& host_;
  Ranks& ranks_;
};

template <class Local, class State, class Program>
void drive(HostRunner<Local, State> host, Ranks& ranks, const Program& program) {
  Runner runner(host, ranks);
  ranks.as_program([&] {
    walk(runner, program);
    host.space.queue().wait();
  });
  host.write_back();
}

/// A scan's body, for a scan that starts from `before` and that may be barred from writing.
template <class R, class Body, class Value = typename R::value_type>
struct ScanFrom {
  R reducer;
  Body body;
  Index first;
  Value before;
  bool writes;

  REFRAIN_DETAIL_EITHER_SIDE
  REFRAIN_FUNCTION void operator()(Index i, Value& partial, bool final) const {
    if (i == first) partial = reducer.join(partial, before);
    body(i, partial, final && writes);
  }
};

/// Each rank scans twice: for its total, and then from the total of the ranks before it. It gives
/// the total of all.
template <class Local, class D, class R, class Body, class Value = typename R::value_type>
Value scan_over_ranks(const Local& local, Ranks& ranks, std::string_view label, const D& domain,
                      const R& reducer, const Body& body) {
  using From = ScanFrom<R, Body>;
  auto* slot = static_cast<Value*>(local.queue().result_slot());
  Value own = reducer.identity();
  const auto own_total = [&] {
    local.launch_scan(label, domain, reducer, From{reducer, body, domain.first, own, false}, slot);
    return own = read_back(local.queue(), slot);
  };
  const Value before = ranks.reduce(reducer, own_total, ranks.rank());
  const auto scan = [&] {
    local.launch_scan(label, domain, reducer, From{reducer, body, domain.first, before, true},
                      static_cast<Value*>(nullptr));
    local.queue().wait();
    return own;
  };
  return ranks.reduce(reducer, scan, ranks.size());
}

}  // namespace refrain::detail::mpi
