#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <ostream>
#include <utility>

#include <refrain/core/base/error.hpp>
#include <refrain/core/testing/agreement.hpp>

namespace refrain {
namespace detail {
namespace {

using Element = std::complex<long double>;

Element element_of(const Numbers& numbers, std::size_t k) {
  if (numbers.parts == 1) return numbers.values[k];
  return {numbers.values[2 * k], numbers.values[2 * k + 1]};
}

bool has_nan(Element value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

bool agree(Element a, Element b, Numbers::Kind kind, const CompareOptions& options) {
  if (has_nan(a) || has_nan(b)) return options.equal_nan && has_nan(a) && has_nan(b);
  if (a == b) return true;
  const double rtol = options.rtol.value_or(kind == Numbers::Kind::float64   ? 1e-10
                                            : kind == Numbers::Kind::float32 ? 1e-4
                                                                             : 0);
  const long double size = std::max(std::abs(a), std::abs(b));
  return std::isfinite(size) && std::abs(a - b) <= options.atol + rtol * size;
}

/// The shortest text that reads back as the number in its own type.
std::string number_text(long double value, Numbers::Kind kind) {
  if (kind == Numbers::Kind::float64) return to_text(static_cast<double>(value));
  if (kind == Numbers::Kind::integer)
    return value < 0 ? std::to_string(static_cast<std::int64_t>(value))
                     : std::to_string(static_cast<std::uint64_t>(value));
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), static_cast<float>(value)).ptr};
}

std::string element_text(const Numbers& numbers, std::size_t k) {
  const Element value = element_of(numbers, k);
  const std::string real = number_text(value.real(), numbers.kind);
  return numbers.parts == 1 ? real
                            : words("(", real, ", ", number_text(value.imag(), numbers.kind), ")");
}

std::string element_name(const Numbers& numbers, std::size_t k) {
  if (numbers.extents.empty()) return "the result";
  std::vector<Index> indices(numbers.extents.size());
  auto rest = static_cast<Index>(k);
  for (std::size_t d = indices.size(); d-- > 0; rest /= numbers.extents[d])
    indices[d] = rest % numbers.extents[d];
  return words("element (", join_numbers(indices, ", "), ") of ", in_quotes(numbers.label));
}

std::string shape_text(const Numbers& numbers) {
  return words(numbers.extents.empty() ? "1" : join_numbers(numbers.extents, " x "),
               numbers.parts == 2 ? " complex" : "", " elements");
}

/// How a result differs from the reference, if it does.
std::optional<std::string> disagreement(const Numbers& own, const Numbers& reference,
                                        const CompareOptions& options) {
  if (own.extents != reference.extents || own.parts != reference.parts)
    return words("it has ", shape_text(own), ", and the reference ", shape_text(reference));
  const std::size_t count = own.values.size() / own.parts;
  std::size_t first = count, wrong = 0;
  for (std::size_t k = count; k-- > 0;)
    if (!agree(element_of(own, k), element_of(reference, k), own.kind, options)) {
      first = k;
      ++wrong;
    }
  if (wrong == 0) return std::nullopt;
  const bool both_nan = has_nan(element_of(own, first)) && has_nan(element_of(reference, first));
  return words(element_name(own, first), " is ", element_text(own, first),
               ", and in the reference ", element_text(reference, first),
               both_nan ? ", which only equal_nan lets agree" : "",
               count > 1 ? words("; ", wrong, " of ", count, " elements differ") : "");
}

void check_tolerance(std::string_view name, double value) {
  if (!std::isfinite(value) || value < 0)
    fail("compare_spaces", {}, name, " must be finite and at least 0, not ", value);
}

}  // namespace

Comparison::Comparison(const CompareOptions& options) : options_(options) {
  check_tolerance("rtol", options.rtol.value_or(0));
  check_tolerance("atol", options.atol);
}

void Comparison::add(Attempt attempt) {
  using enum Agreement::Outcome;
  Agreement::Run& run = agreement_.runs.emplace_back(std::move(attempt.run));
  if (!attempt.result) return;
  if (attempt.result->values.empty()) {
    run.outcome = failed;
    run.detail = "its result has no elements, so there is nothing to compare";
  } else if (!reference_) {
    run.outcome = reference;
    reference_ = std::move(attempt.result);
  } else {
    run.detail = disagreement(*attempt.result, *reference_, options_).value_or("");
    run.outcome = run.detail.empty() ? agrees : differs;
  }
}

}  // namespace detail

Agreement::operator bool() const {
  const auto any = [this](Outcome outcome) {
    return std::ranges::count(runs, outcome, &Run::outcome) > 0;
  };
  return any(Outcome::agrees) && !any(Outcome::differs) && !any(Outcome::failed);
}

std::ostream& operator<<(std::ostream& stream, const Agreement& agreement) {
  using enum Agreement::Outcome;
  constexpr std::array outcomes{"is the reference", "agrees", "DIFFERS", "FAILED", "was skipped"};
  const auto count = [&](Agreement::Outcome outcome) {
    return std::ranges::count(agreement.runs, outcome, &Agreement::Run::outcome);
  };
  stream << (agreement            ? "the spaces agree\n"
             : count(differs) > 0 ? "the spaces do not agree\n"
             : count(failed) > 0  ? "a space failed\n"
                                  : "there was nothing to compare\n");
  for (const Agreement::Run& run : agreement.runs)
    stream << "  " << run.space << " (" << run.setting << ") "
           << outcomes[static_cast<std::size_t>(run.outcome)] << (run.detail.empty() ? "" : ": ")
           << run.detail << '\n';
  return stream;
}

}  // namespace refrain
