#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The tolerances of `compare_spaces`. Two results agree if each pair of elements has |a - b| <=
/// atol + rtol * max(|a|, |b|).
struct CompareOptions {
  /// The relative tolerance. Unless set, it is 1e-10 for `double`, 1e-4 for `float` and 0 for
  /// integers.
  std::optional<double> rtol = std::nullopt;
  /// The absolute tolerance.
  double atol = 0;
  /// Whether a NaN agrees with a NaN. It never does with a number.
  bool equal_nan = false;
};

/// What `compare_spaces` found. It converts to true if the spaces agree, and can be printed.
struct Agreement {
  /// How one run ended.
  enum class Outcome : std::uint8_t {
    /// The other runs are compared with this one.
    reference,
    /// Its result is within the tolerances of the reference.
    agrees,
    /// Its result has other extents, or an element that is outside the tolerances.
    differs,
    /// It threw, or its result has no elements.
    failed,
    /// It did not run, as when its backend is not available.
    skipped,
  };

  /// One call of the function, on one space with one setting.
  struct Run {
    /// The space's `name()`.
    std::string space;
    /// Its lowering, or its number of threads.
    std::string setting;
    /// How the run ended.
    Outcome outcome = Outcome::skipped;
    /// The first element that differs and both its values, the error, or why the run was skipped.
    std::string detail = {};
  };

  /// Every run, including those that were skipped.
  std::vector<Run> runs;

  /// Whether some run agrees with the reference, and none differs or failed.
  explicit operator bool() const;
};

/// Prints the verdict, and then a line for each run.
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
