#pragma once

#include <algorithm>
#include <cmath>

#include "files.hpp"
#include "support.hpp"

namespace test {

inline rf::HostMatrix read_text(const std::string& text) {
  std::istringstream input(text);
  return rf::read_matrix_market(input, "a.mtx");
}

inline std::vector<std::string> valid_files() {
  const std::string banner = "%%MatrixMarket matrix ";
  return {banner + "coordinate real general\n% note\n3 4 4\n1 1 1.5\n3 4 -2e-3\n2 2 1D+03\n1 1 7\n",
          banner + "coordinate integer symmetric\r\n3 3 3\r\n2 1 4\r\n3 3 -1\r\n3 1 2\r\n",
          banner + "coordinate pattern skew-symmetric\n4 4 2\n2 1\n4 3",
          banner + "array real general\n2 2\n1\n.2\n3.\n4e0\n",
          banner + "array real skew-symmetric\n3 3\n1\n2\n3\n",
          banner + "coordinate real symmetric\n3 3 5\n2 1 4\n1 2 4\n3 3 1\n1 3 2\n3 1 2\n"};
}

inline std::string mutated(std::string text, std::mt19937& random) {
  static const std::vector<std::string> words{"0",
                                              "-",
                                              "9",
                                              "\n",
                                              "\r",
                                              " ",
                                              "%",
                                              "e999",
                                              ".",
                                              "1999999999",
                                              "4294967297",
                                              "nan",
                                              std::string(30, '9'),
                                              std::string(1, '\0')};
  for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    // Most edits come after the banner, where they get further.
    const std::size_t place =
        text.size() - 1 - random() % (random() % 4 == 0 ? text.size() : text.size() / 2 + 1);
    switch (random() % 5) {
      case 0: text[place] = static_cast<char>(text[place] ^ (1 << random() % 8)); break;
      case 1: text.erase(place, 1 + random() % 4); break;
      case 2: text.insert(place, text.substr(random() % text.size(), random() % 12)); break;
      case 3: text.resize(place); break;
      default: text.insert(place, words[random() % words.size()]);
    }
  }
  return text;
}

/// Each mutation is refused by name, or read as a sound matrix of a size that its text can justify.
/// Gives how many were read.
inline int check_mutations(const std::string& valid, int count) {
  std::mt19937 random(1);
  int read = 0;
  for (int k = 0; k < count; ++k) {
    const std::string text = mutated(valid, random);
    CAPTURE(text);
    rf::HostMatrix a;
    if (const std::string error = error_from([&] { a = read_text(text); }); error != "no error") {
      CHECK(error.starts_with("a.mtx:"));
      continue;
    }
    ++read;
    CHECK_NOTHROW(rf::detail::check_arrays("mutation", a));
    CHECK(a.values.size() <= text.size());
    CHECK(a.rows <= (1 << 24) + std::ssize(text));
    CHECK(std::ranges::all_of(a.values, [](double value) { return std::isfinite(value); }));
  }
  return read;
}

}  // namespace test
