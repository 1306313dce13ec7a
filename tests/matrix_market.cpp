#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include <refrain/core/base/detail/host_memory.hpp>

#include "mutations.hpp"

using Doubles = std::vector<double>;
using Ints = std::vector<int>;

namespace {

rf::HostMatrix read(const std::string& text) { return test::read_text(text); }

std::string general(const std::string& rest) {
  return "%%MatrixMarket matrix coordinate real general\n" + rest;
}

double value_of(const std::string& text) {
  // A last line without its end takes the reader's general path.
  const double value = read(general("1 1 1\n1 1 " + text + "\n")).values.at(0);
  CHECK(read(general("1 1 1\n1 1 " + text)).values.at(0) == value);
  return value;
}

}  // namespace

TEST_CASE("a file may be laid out freely") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const rf::HostMatrix a = read("\xEF\xBB\xBF%%matrixMARKET Matrix COORDINATE Real General" +
                                  end + "% note" + end + end + "  2\t3  2 " + end + "% another" +
                                  end + "2 +3 -2.5 % why" + end + end + "\t1 1 4");
    CHECK(a.rows == 2);
    CHECK(a.columns == 3);
    CHECK(a.offsets == Ints{0, 1, 2});
    CHECK(a.column_indices == Ints{0, 2});
    CHECK(a.values == Doubles{4, -2.5});
    CHECK_ERROR(read(general("1 1 1" + end + end + "1 1 x" + end)), "a.mtx:4: ");
  }
}

TEST_CASE("numbers are read as C and Fortran write them") {
  CHECK(value_of("12.") == 12);
  CHECK(value_of("+.5") == 0.5);
  CHECK(value_of("1D+03") == 1000);
  CHECK(value_of("-1.5-100") == -1.5e-100);
  CHECK(value_of("2147483648") == 2147483648.0);
  CHECK(value_of("0.1000000000000000000000000000000000000001") == 0.1);
  CHECK(value_of("5e-324") == 5e-324);
  CHECK(value_of("1e-9999") == 0);
  CHECK(value_of("1e-99999999999999999999") == 0);
  CHECK(value_of("0." + std::string(400, '0') + "1") == 0);
  CHECK_ERROR(value_of("1e9999"), R"(a.mtx:3: the value "1e9999" is too large)");
  CHECK_ERROR(value_of(std::string(400, '9') + "e-3"), "too large");
  CHECK_ERROR(value_of("nan"), "not finite");
  CHECK_ERROR(value_of("1,5"), "write a decimal point");
  for (const char* bad : {"1e", "+-1", "0x10", "1.2.3", "1-2", "."})
    CHECK_ERROR(value_of(bad), "must be a number");
}

TEST_CASE("short decimals are rounded correctly") {
  std::mt19937 random(1);
  for (int k = 0; k < 300; ++k) {
    std::string text = std::to_string(random() % 100'000'000 >> k % 20);
    text.insert(random() % (text.size() + 1), ".");
    CHECK(value_of("-" + text) == -std::stod(text));
  }
  CHECK(std::signbit(value_of("-0")));
  CHECK_ERROR(read(general("2 2 1\n1 1-1\n")), "must be a whole number");
}

TEST_CASE("symmetry is expanded, rows are sorted and duplicates are summed") {
  const rf::HostMatrix symmetric =
      read("%%MatrixMarket matrix coordinate integer symmetric\n2 2 4\n2 2 5\n2 1 1\n1 1 0\n2 1 2");
  CHECK(symmetric.column_indices == Ints{0, 1, 0, 1});
  CHECK(symmetric.values == Doubles{0, 3, 3, 5});
  CHECK(read("%%MatrixMarket matrix coordinate pattern skew-symmetric\n2 2 1\n2 1").values ==
        Doubles{-1, 1});
  CHECK(read("%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4").values ==
        Doubles{1, 3, 2, 4});
  CHECK(read("%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3").values ==
        Doubles{1, 2, 2, 3});
  CHECK(read("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3").values ==
        Doubles{-1, -2, 1, -3, 2, 3});
}

TEST_CASE("a malformed file is refused with its name, line and cause") {
  CHECK_ERROR(read(general("2 2 1\n0 1 1")), "a.mtx:3: the row index must be between 1 and 2");
  CHECK_ERROR(read(general("2 2 1\n1 3 1")), "a.mtx:3: the column index must be between 1 and 2");
  CHECK_ERROR(read(general("2 2 1\n1 1")), "a.mtx:3: the line ends before the value");
  CHECK_ERROR(read(general("2 2 1\n1 1 1 0")), R"(a.mtx:3: unexpected "0" after the entry)");
  CHECK_ERROR(read(general("2 2 2\n1 1 1\n")), "a.mtx:3: the file ends after 1 of its 2 entries");
  CHECK_ERROR(read(general("2 2 1\n1 1 1\n2 2 1")), "a.mtx:4: there are more than the 1 entries");
  CHECK_ERROR(read(general("two by two")), "a.mtx:2: the number of rows must be a whole number");
  CHECK_ERROR(read(general("1 1 2\n1 1 1e308\n1 1 1e308")), "more than a double can hold");
  CHECK_ERROR(read("%%MatrixMarket matrix coordinate real symmetric\n2 3 0"), "square, not 2 x 3");
  CHECK_ERROR(read("%%MatrixMarket matrix coordinate real skew-symmetric\n1 1 1\n1 1 2"), "zero");
}

TEST_CASE("a header's word alone allocates little") {
  CHECK_ERROR(read(general("3000000000 1 0")), "the number of rows must be between 0 and");
  CHECK_ERROR(read(general("1 1 3000000000")), "the number of entries must be between 0 and");
  CHECK_ERROR(read(general("20000000 20000000 1\n1 1 1")), "implausible");
  CHECK_ERROR(read(general("1900000000 1900000000 1900000000\n1 1 1")), "ends after 1 of");
  if (rf::detail::available_host_bytes() > 70e9) return;
  std::string many = "%%MatrixMarket matrix coordinate pattern symmetric\n9 9 1900000000\n";
  for (int k = 0; k < 20'000; ++k) many += "2 1\n";
  CHECK_ERROR(read(many), "a.mtx: the matrix does not fit in memory: it needs 76 GB");
}

TEST_CASE("a symmetric file may list either triangle, or both if they agree") {
  const auto symmetric = [](const std::string& entries, const std::string& kind = "symmetric") {
    return read("%%MatrixMarket matrix coordinate real " + kind + "\n3 3 " +
                std::to_string(std::ranges::count(entries, '\n')) + "\n" + entries);
  };
  for (const std::string pairs :
       {"2 1 -1\n3 2 -2\n", "1 2 -1\n2 3 -2\n", "2 1 -1\n2 3 -2\n",
        "2 1 -1\n1 2 -1\n2 3 -2\n3 2 -2\n", "2 1 -1\n1 2 -0.5\n2 3 -2\n1 2 -0.5\n3 2 -2\n",
        "2 1 -1\n1 2 -1.0000000000000002\n2 3 -2\n3 2 -2\n"}) {
    CAPTURE(pairs);
    const rf::HostMatrix a = symmetric("1 1 4\n2 2 5\n" + pairs);
    CHECK(a.column_indices == Ints{0, 1, 0, 1, 2, 1});
    CHECK(a.values == Doubles{4, -1, -1, 5, -2, -2});
  }
  CHECK(symmetric("2 1 3\n1 2 -3\n", "skew-symmetric").values == Doubles{-3, 3});
  CHECK(read("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n1 2").values ==
        Doubles{1, 1});
  CHECK_ERROR(symmetric("2 1 3\n1 2 4\n"),
              "a.mtx: the banner says symmetric, but the file lists both triangles, and entry "
              "(1, 2) is 4 while (2, 1) is 3");
  CHECK_ERROR(symmetric("2 1 3\n1 2 3\n", "skew-symmetric"), "(1, 2) is 3 while (2, 1) is 3");
  CHECK_ERROR(symmetric("2 1 3\n1 2 3\n3 1 1\n"), "has a mirror image while (3, 1) has none");
  CHECK_ERROR(read("%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n2\n3"),
              "both triangles");
}

TEST_CASE("a banner is read as programs write it") {
  for (const std::string banner :
       {"%MatrixMarket matrix coordinate real general", "%% MatrixMarket matrix coordinate real",
        "%%MatrixMarket matrix coordinate general",
        "%%MatrixMarket matrix coordinate unsigned-integer general",
        "% a note\n%%MatrixMarket vector coordinate double general"})
    CHECK(read(banner + "\n2 2 2\n1 1 2\n2 1 3\n").values == Doubles{2, 3});
  CHECK(read("%%MatrixMarket matrix coordinate symmetric\n2 2 1\n2 1 3").values == Doubles{3, 3});
  for (const std::string rest :
       {"matrix array real general\n2\n5\n6", "vector array real general\n2\n5\n6",
        "vector coordinate real general\n2 2\n2 6\n1 5\n"}) {
    const rf::HostMatrix a = read("%%MatrixMarket " + rest);
    CHECK((a.rows == 2 && a.columns == 1));
    CHECK(a.values == Doubles{5, 6});
  }
}

TEST_CASE("a file without a banner is told the line to add") {
  CHECK_ERROR(
      read("2 2 1\n1 1 2\n"),
      R"(a.mtx:1: there is no banner; add "%%MatrixMarket matrix coordinate real general")");
  CHECK_ERROR(read("% a graph\n2 2 1\n1 2\n"), "matrix coordinate pattern general");
  CHECK_ERROR(read("2 1\n1.5\n2\n"), "matrix array real general");
}

TEST_CASE("a name in an error keeps its UTF-8, and shows control characters as text") {
  CHECK_ERROR(rf::read_matrix_market("\x1B[2J\n\xC2\x9B\xFF\xE9\x85.mtx"),
              R"(\x1b[2J\x0a\xc2\x9b\xff\xe9\x85.mtx: cannot open)");
  CHECK_ERROR(rf::read_matrix_market("é 酷 😀.mtx"), "é 酷 😀.mtx: cannot open");
  CHECK_ERROR(rf::write_matrix_market("\a/x", Doubles{1}), R"(\x07/x: cannot write)");
  std::istringstream nothing;
  CHECK_ERROR(rf::read_matrix_market(nothing, "\r"), R"(\x0d: the file is empty)");
}

TEST_CASE("another kind of file is refused with what to do") {
  const test::TemporaryFolder folder;
  CHECK_ERROR(read(""), "a.mtx: the file is empty");
  CHECK_ERROR(read("%%MatrixMarket matrix coordinate complex general\n"), "complex");
  CHECK_ERROR(read("\x1F\x8B\x08"), "gzip");
  CHECK_ERROR(read("MATLAB 5.0 MAT-file"), "convert any other format");
  CHECK_ERROR(read("\x01\x02"), R"(starts with %%MatrixMarket, not "\x01\x02")");
  CHECK_ERROR(rf::read_matrix_market(folder.path()), "this is a folder");
  CHECK_ERROR(rf::read_matrix_market(folder.path("absent")), "absent: cannot open: No such file");
}

TEST_CASE("what is written reads back bit for bit") {
  const test::TemporaryFolder folder;
  rf::HostMatrix a = rf::poisson2d(70);  // the file spans several of the reader's blocks
  std::mt19937_64 random(1);
  for (double& value : a.values) {
    do value = std::bit_cast<double>(random());
    while (!std::isfinite(value));
  }
  a.values[0] = -0.0;
  rf::write_matrix_market(folder.path("a.mtx"), a);
  const rf::HostMatrix back = rf::read_matrix_market(folder.path("a.mtx"));
  CHECK(back.offsets == a.offsets);
  CHECK(back.column_indices == a.column_indices);
  CHECK(back.values == a.values);
  CHECK(std::signbit(back.values[0]));

  rf::write_matrix_market(folder.path("x.mtx"), a.values);
  CHECK(rf::read_matrix_market(folder.path("x.mtx")).values == a.values);
}

TEST_CASE("a write replaces a file whole, through a link too, or leaves it alone") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write("x.mtx", "before");
  CHECK_ERROR(rf::write_matrix_market(path, Doubles{1, NAN}), "value 2 is nan");
  CHECK_ERROR(rf::write_matrix_market(path, rf::HostMatrix{.rows = 2}), "rows + 1 offsets");
  CHECK_ERROR(rf::write_matrix_market(path, rf::HostMatrix{.columns = -3}), "number of columns");
  CHECK_ERROR(rf::write_matrix_market(folder.path("absent/x.mtx"), Doubles{1}), "cannot write");
  CHECK(test::contents(path) == "before");

  std::filesystem::create_symlink("x.mtx", folder.path("link"));
  rf::write_matrix_market(folder.path("link"), Doubles{0.5});
  CHECK(test::contents(path) == "%%MatrixMarket matrix array real general\n1 1\n0.5\n");
  CHECK(folder.entries() == 2);
}

TEST_CASE("a file that is being written has no name, so that no signal can strand it") {
  const test::TemporaryFolder folder;
  rf::detail::OutputFile file(folder.path("x"));
  file.write(std::string(10'000, 'x'));
  CHECK(folder.entries() == 0);
  file.commit();
  CHECK(folder.entries() == 1);
  CHECK(test::contents(folder.path("x")).size() == 10'000);
}

TEST_CASE("the generators give the finite-difference Laplacians") {
  CHECK(rf::tridiagonal(3).values == Doubles{2, -1, -1, 2, -1, -1, 2});
  CHECK(rf::poisson2d(2).column_indices == Ints{0, 1, 2, 0, 1, 3, 0, 2, 3, 1, 2, 3});
  CHECK(rf::poisson3d(4).values.size() == 7 * 64 - 6 * 16);
  CHECK_ERROR(rf::poisson2d(-1), "poisson2d: the size must be at least 0, not -1");
  CHECK_ERROR(rf::poisson3d(2000), "needs more than the 2000000000 entries");
  CHECK_ERROR(rf::poisson3d(Index{1} << 40), "needs more entries than a matrix can hold");
}

TEST_CASE("public files are read or refused as expected" * doctest::test_suite("data")) {
  const auto table = test::read_table(test::data_file("format/expected.tsv"));
  REQUIRE(!table.empty());
  for (const auto& row : table) {
    const std::string path = test::data_file("format/" + row.at("file"));
    CAPTURE(path);
    REQUIRE(std::filesystem::exists(path));
    if (row.at("file").starts_with("vector_")) {  // the table is for readers of matrices alone
      CHECK(rf::read_vector(path, 4) == Doubles{101, 202, 0, 404});
      continue;
    }
    if (row.at("verdict") == "refuse") {
      CHECK_ERROR(rf::read_matrix_market(path), path + ":");
      continue;
    }
    const rf::HostMatrix a = rf::read_matrix_market(path);
    const auto near = [&](const char* key) {
      return doctest::Approx(std::stod(row.at(key))).epsilon(1e-12);
    };
    CHECK(a.rows == std::stol(row.at("rows")));
    CHECK(a.columns == std::stol(row.at("cols")));
    CHECK(std::ssize(a.values) == std::stol(row.at("nonzeros")));
    CHECK(std::accumulate(a.values.begin(), a.values.end(), 0.0) == near("sum"));
    CHECK(std::sqrt(std::inner_product(a.values.begin(), a.values.end(), a.values.begin(), 0.0)) ==
          near("frobenius_norm"));
  }
}
