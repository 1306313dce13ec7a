#pragma once

// Each pattern as a Job.

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <refrain/checked/job.hpp>
#include <refrain/core/backend/detail/domains.hpp>

namespace refrain::detail::checked {

template <class Captures>
class JobWith : public Job {
 public:
  std::span<std::byte> captures() final { return std::as_writable_bytes(std::span(&given, 1)); }
  void copy_captures() const final { static_cast<void>(Captures(given)); }

 protected:
  template <class D, class... Parts>
  JobWith(std::string_view label, const D& domain, Index units, void* result, const Parts&... parts)
      : Job({.label = std::string(label), .units = units, .result = result}), given(parts...) {
    if constexpr (OfTeams<D>) {
      outline.lanes = lanes_of(domain);
      outline.vector_length = vector_length_of(domain);
      outline.scratch_bytes = scratch_bytes_of(domain);
    }
#ifdef __NVCC__
    outline.plain_captures = false;
#endif
  }

  Captures given;
};

/// Calls `call(member...)` for member `k` of a domain of indices or points.
template <class D, class Call>
void with_member(const D& domain, Index k, const Call& call) {
  if constexpr (Linear<D>) {
    call(domain.first + k);
  } else {
    const Point<D::rank> point = domain.template point<CheckedMemory::Layout>(k);
    [&]<int... d>(std::integer_sequence<int, d...>) {
      call(point[d]...);
    }(std::make_integer_sequence<int, D::rank>{});
  }
}

/// A unit is a member.
template <class D, class Body, class... Extra>
class ForJob final : public JobWith<std::tuple<Body, Extra...>> {
 public:
  ForJob(std::string_view label, const D& domain, const Body& body, const Extra&... extra)
      : ForJob::JobWith(label, domain, domain.count, nullptr, body, extra...), domain_(domain) {}

  void run(const Stretch& stretch, TeamScheduler& scheduler) override {
    const auto run_with = [&, this](const Body& body, const Extra&... extra) {
      stretch.for_each(scheduler, [&, this](Index k) {
        if constexpr (OfTeams<D>)
          scheduler.run([&](int lane) {
            TeamContext context = scheduler.context();
            body(Team(k, Lanes(scheduler, lane), context), extra...);
          });
        else
          with_member(domain_, k, [&](const auto&... member) { body(member..., extra...); });
      });
    };
    std::apply(run_with, this->given);
  }

 private:
  D domain_;
};

/// A unit has a partial result of its own. Most units are one member, but the last eighth of the
/// members each follow one of the first, as on every backend a partial result may hold earlier
/// ones.
template <class D, class R, class Body, class... Extra>
class ReduceJob final : public JobWith<std::tuple<R, Body, Extra...>> {
  using Value = typename R::value_type;

 public:
  ReduceJob(std::string_view label, const D& domain, const R& reducer, const Body& body,
            Value* result, const Extra&... extra)
      : ReduceJob::JobWith(label, domain, domain.count - (domain.count + 6) / 8, result, reducer,
                           body, extra...),
        domain_(domain),
        total_(reducer.identity()) {
    this->outline.total_type = ElementType::of<Value>();
    this->outline.can_probe = Probe<R>::possible;
    this->outline.probed_units = std::min<Index>(this->outline.units, OfTeams<D> ? 8 : 1024);
  }

  void start(Job::Purpose purpose) override {
    total_ = std::get<0>(this->given).identity();
    purpose_ = purpose;
    digest_ = 0;
    done_ = 0;
    if (purpose == Job::Purpose::first) plain_.clear();
  }

  void run(const Stretch& stretch, TeamScheduler& scheduler) override {
    const auto run_with = [&, this](const R& reducer, const Body& body, const Extra&... extra) {
      const Index units = this->outline.units, count = domain_.count;
      Value sum = reducer.identity();
      [[maybe_unused]] std::vector<LanePartial<Value>>& lanes = lanes_;
      stretch.for_each(scheduler, [&, this](Index unit) {
        Value partial = seed(reducer);
        bool shared = false;
        if constexpr (OfTeams<D>) {
          lanes.assign(scheduler.size(), LanePartial<Value>(reducer.identity()));
          lanes[0].partial = partial;
          for (Index k = unit; k < count; k += units)
            scheduler.run([&](int lane) {
              TeamContext context = scheduler.context();
              if constexpr (std::same_as<D, Teams>) context.of_kernel = lanes[lane];
              body(Team(k, Lanes(scheduler, lane), context), extra..., lanes[lane].partial);
              context.settle(lane);
            });
          partial = lanes[0].partial;
          for (int lane = 1; lane < scheduler.size(); ++lane) {
            partial = reducer.join(partial, lanes[lane].own);
            shared = shared || may_have_added(reducer, lanes[lane].own);
          }
          scheduler.facts().rounded_total |= shared && !joins_exactly<Value>;
        } else {
          for (Index k = unit; k < count; k += units)
            with_member(domain_, k,
                        [&](const auto&... member) { body(member..., extra..., partial); });
        }
        if (purpose_ != Job::Purpose::only) note(reducer, unit, partial, shared);
        if (purpose_ != Job::Purpose::probe) sum = reducer.join(sum, partial);
      });
      total_ = reducer.join(total_, sum);
    };
    std::apply(run_with, this->given);
  }

  std::span<const std::byte> total() const override { return std::as_bytes(std::span(&total_, 1)); }
  std::uint64_t digest() const override { return digest_; }

 private:
  struct Kept {
    Value value;
  };

  static bool may_have_added([[maybe_unused]] const R& reducer,
                             [[maybe_unused]] const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>)
      return value != reducer.identity();
    else
      return true;
  }

  /// What the next unit starts from.
  Value seed(const R& reducer) const {
    Value value = reducer.identity();
    if constexpr (Probe<R>::possible)
      if (purpose_ == Job::Purpose::probe)
        Probe<R>::make_seed(value, plain_[done_].value, {done_ % 2 != 0});
    return value;
  }

  /// If the lanes of a team `shared` the work, it is as good as several units.
  void note([[maybe_unused]] const R& reducer, Index unit, Value partial,
            [[maybe_unused]] bool shared) {
    digest_ += hash_value(unit, std::as_bytes(std::span(&partial, 1)), value_bits<Value>());
    if constexpr (Probe<R>::possible) {
      if (purpose_ == Job::Purpose::first && done_ < this->outline.probed_units)
        plain_.push_back({partial});
      if (purpose_ == Job::Purpose::probe)
        this->disagreements.note(
            Probe<R>::disagreements(seed(reducer), plain_[done_].value, partial),
            shared && std::is_arithmetic_v<Value>);
      ++done_;
    }
  }

  D domain_;
  Value total_;
  /// It is a member, as a fault abandons a run's stack frames without unwinding them.
  std::vector<LanePartial<Value>> lanes_;
  Job::Purpose purpose_ = Job::Purpose::only;
  /// The partial results of the first units of the first run, and the units that this run has done.
  std::vector<Kept> plain_;
  Index done_ = 0;
  std::uint64_t digest_ = 0;
};

/// A unit is the final pass over a run of indices, which is one index unless there are very many.
template <class R, class Body>
class ScanJob final : public JobWith<std::tuple<R, Body>> {
  using Value = typename R::value_type;

 public:
  ScanJob(std::string_view label, Span span, const R& reducer, const Body& body, Value* total)
      : ScanJob::JobWith(label, span, (span.count + run_of(span) - 1) / run_of(span), total,
                         reducer, body),
        span_(span) {
    this->outline.can_probe = Probe<R>::possible;
  }

  void start(Job::Purpose purpose) override {
    const R& reducer = std::get<0>(this->given);
    if (purpose == Job::Purpose::probe) return probe(reducer);
    prefixes_.assign(static_cast<std::size_t>(this->outline.units) + 1, {reducer.identity()});
    for (Index unit = this->outline.units; unit-- > 0;)
      prefixes_[unit + 1].value = pass(unit, reducer.identity(), false);
    for (std::size_t k = 1; k < prefixes_.size(); ++k)
      prefixes_[k].value = reducer.join(prefixes_[k - 1].value, prefixes_[k].value);
  }

  void run(const Stretch& stretch, TeamScheduler& scheduler) override {
    stretch.for_each(scheduler, [&, this](Index unit) { pass(unit, prefixes_[unit].value, true); });
  }

  std::span<const std::byte> total() const override {
    return std::as_bytes(std::span(&prefixes_.back().value, 1));
  }

 private:
  struct Prefix {
    Value value;
  };

  static Index run_of(Span span) { return (span.count >> 16) + 1; }

  void probe([[maybe_unused]] const R& reducer) {
    if constexpr (Probe<R>::possible)
      for (Index unit = 0; unit < std::min<Index>(this->outline.units, 1024); ++unit) {
        const Value plain = pass(unit, reducer.identity(), false);
        Value seed = prefixes_[unit].value;
        Probe<R>::make_seed(seed, plain, {.other_kind = unit % 2 != 0, .is_prefix = true});
        this->disagreements.note(Probe<R>::disagreements(seed, plain, pass(unit, seed, false)));
      }
  }

  Value pass(Index unit, Value partial, bool final) const {
    const Index end = span_.first + std::min((unit + 1) * run_of(span_), span_.count);
    for (Index i = span_.first + unit * run_of(span_); i < end; ++i)
      std::get<1>(this->given)(i, partial, final);
    return partial;
  }

  Span span_;
  std::vector<Prefix> prefixes_;
};

}  // namespace refrain::detail::checked
