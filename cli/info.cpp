#include <nlohmann/json.hpp>

#include <iomanip>
#include <iostream>

#include <refrain/algorithms/linear/detail/sums.hpp>
#include <refrain/core/base/error.hpp>

#include "commands.hpp"
#include "inputs.hpp"
#include "job.hpp"
#include "matrix_facts.hpp"
#include "outputs.hpp"

namespace refrain::cli {
namespace {

void describe_backends(bool json) {
  nlohmann::ordered_json report{{"default_backend", nullptr}};
  for (const Backend& backend : backends()) {
    const Availability availability = backend.available();
    const bool is_default = availability && report["default_backend"].is_null();
    if (is_default) report["default_backend"] = backend.name;
    report["backends"].push_back({{"name", backend.name},
                                  {"available", availability.usable},
                                  {"reason", availability.reason}});
    if (!json)
      std::cout << std::left << std::setw(12) << backend.name << std::setw(13)
                << (is_default     ? "default"
                    : availability ? "available"
                                   : "unavailable")
                << availability.reason << '\n';
  }
  if (json) std::cout << report.dump(2) << '\n';
}

void describe_matrix(const HostMatrix& a, bool json) {
  detail::Compensated sum;
  detail::Norm norm;
  for (const double value : a.values) {
    sum = sum + detail::Compensated{value};
    norm.add(value);
  }
  const RowLengths lengths = row_lengths(a);
  const nlohmann::ordered_json report{{"rows", a.rows},
                                      {"columns", a.columns},
                                      {"nonzeros", a.values.size()},
                                      {"symmetric", is_symmetric(a)},
                                      {"zero_diagonals", zero_diagonals(a)},
                                      {"shortest_row", lengths.shortest},
                                      {"mean_row", lengths.mean},
                                      {"longest_row", lengths.longest},
                                      {"sum", sum.value()},
                                      {"frobenius_norm", norm.value()}};
  if (json) {
    std::cout << report.dump(2) << '\n';
    return;
  }
  for (const auto& item : report.items())
    std::cout << std::left << std::setw(16) << item.key()
              << (item.value().dump() == "null" ? "too large" : item.value().dump()) << '\n';
}

}  // namespace

Exit info(const InfoArguments& arguments) {
  if (!job::leads()) return Exit::done;
  if (arguments.matrix)
    describe_matrix(load_matrix(*arguments.matrix), arguments.json);
  else
    describe_backends(arguments.json);
  flush_report();
  return Exit::done;
}

}  // namespace refrain::cli
