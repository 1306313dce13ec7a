#include "inputs.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <random>

#include <refrain/algorithms/matrix_market.hpp>
#include <refrain/algorithms/poisson.hpp>
#include <refrain/core/error.hpp>

#include "matrix_facts.hpp"

namespace refrain::cli {
namespace {

struct Generator {
  std::string_view prefix;
  HostMatrix (*generate)(Index size);
};

constexpr std::array generators{Generator{"poisson2d:", poisson2d},
                                Generator{"poisson3d:", poisson3d},
                                Generator{"tridiagonal:", tridiagonal}};

Index size_after(std::string_view prefix, const std::string& name) {
  Index size = 0;
  const char* const last = name.data() + name.size();
  const auto [end, error] = std::from_chars(name.data() + prefix.size(), last, size);
  if (error != std::errc{} || end != last)
    throw Error(name + ": expected a whole number after the colon, as in " + std::string(prefix) +
                "100");
  return size;
}

/// Uniform in [-1, 1), and the same on every run and platform.
std::vector<double> random_vector(Index rows) {
  std::mt19937_64 bits(1);
  std::vector<double> values(rows);
  for (double& value : values) value = static_cast<double>(bits() >> 11) * 0x1p-52 - 1;
  return values;
}

std::vector<double> row_sums(const HostMatrix& a) {
  std::vector<double> sums(a.rows);
  for (Index i = 0; i < a.rows; ++i)
    sums[i] =
        std::accumulate(a.values.begin() + a.offsets[i], a.values.begin() + a.offsets[i + 1], 0.0);
  return sums;
}

}  // namespace

bool is_generated(const std::string& name) {
  return std::ranges::any_of(
      generators, [&](const Generator& generator) { return name.starts_with(generator.prefix); });
}

HostMatrix load_matrix(const std::string& name) {
  if (name == "-") return read_matrix_market(std::cin, "standard input");
  for (const Generator& generator : generators)
    if (name.starts_with(generator.prefix))
      return generator.generate(size_after(generator.prefix, name));
  std::error_code ignored;
  if (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(name, ignored))
    throw Error(name +
                ": no such file; the generated matrices are poisson2d:SIDE, poisson3d:SIDE "
                "and tridiagonal:N");
  return read_matrix_market(name);
}

std::vector<double> load_vector(const std::string& flag, const std::string& path, Index rows) {
  const HostMatrix file = read_matrix_market(path);
  const bool is_column = file.rows == rows && file.columns == 1;
  if (!is_column && !(file.rows == 1 && file.columns == rows))
    throw Error(path + ": " + flag + " needs a vector of " + std::to_string(rows) +
                " values, one for each row of the matrix, but this is " +
                std::to_string(file.rows) + " x " + std::to_string(file.columns));
  std::vector<double> values(rows);
  for (Index i = 0; i < rows; ++i) values[i] = is_column ? entry(file, i, 0) : entry(file, 0, i);
  return values;
}

std::vector<double> load_rhs(const std::optional<std::string>& name, const HostMatrix& a) {
  if (!name) return row_sums(a);
  if (*name == "ones") return std::vector<double>(a.rows, 1.0);
  if (*name == "random") return random_vector(a.rows);
  return load_vector("--rhs", *name, a.rows);
}

}  // namespace refrain::cli
