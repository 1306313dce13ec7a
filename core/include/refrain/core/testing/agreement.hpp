#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// When two results agree: each pair of elements has |a - b| <= atol + rtol * max(|a|, |b|).
struct CompareOptions {
  /// Unless set, it is 1e-10 for `double`, 1e-4 for `float` and 0 for integers.
  std::optional<double> rtol = std::nullopt;
  double atol = 0;
  /// Whether a NaN agrees with a NaN. It never does with a number.
  bool equal_nan = false;
};

/// What `compare_spaces` found. It prints a line for each run.
struct Agreement {
  enum class Outcome : std::uint8_t { reference, agrees, differs, failed, skipped };

  /// One space, set up in one way.
  struct Run {
    /// The space's `name()`, and its lowering or its threads.
    std::string space, setting;
    Outcome outcome = Outcome::skipped;
    /// The element and both values, the error, or why it was skipped.
    std::string detail = {};
  };

  std::vector<Run> runs;

  /// Whether some run agrees with the reference, and none differs or failed.
  explicit operator bool() const;
};

std::ostream& operator<<(std::ostream& stream, const Agreement& agreement);

namespace detail {

/// A run's result, without its type. The last index varies fastest.
struct Numbers {
  enum class Kind : std::uint8_t { integer, float32, float64 };

  std::string label;
  std::vector<Index> extents;
  Kind kind = Kind::integer;
  /// There are 2 for each complex element. This type holds any 64-bit integer exactly.
  int parts = 1;
  std::vector<long double> values;
};

/// A run, with its result unless it failed or was skipped.
struct Attempt {
  Agreement::Run run;
  std::optional<Numbers> result = std::nullopt;
};

/// Compares each result with the first.
class Comparison {
 public:
  /// Throws if a tolerance is negative or not finite.
  explicit Comparison(const CompareOptions& options);

  void add(Attempt attempt);
  const Agreement& agreement() const { return agreement_; }

 private:
  CompareOptions options_;
  Agreement agreement_;
  std::optional<Numbers> reference_;
};

}  // namespace detail
}  // namespace refrain
