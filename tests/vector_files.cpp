#include <bit>

#include "mutations.hpp"

using Doubles = std::vector<double>;
using namespace std::string_literals;

namespace {

Doubles vector_in(const std::string& text, Index size = 4) {
  std::istringstream input(text);
  return rf::read_vector(input, "b", size);
}

rf::detail::Columns table_in(const std::string& text, Index size = 3) {
  std::istringstream input(text);
  return rf::detail::read_columns(input, "b", {.size = size, .most = 1000});
}

std::string npy(const std::string& dtype, const std::string& shape, const std::string& data,
                char version = 1) {
  const std::string header =
      "{'descr': " + dtype + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

/// The vector 1.5, 0, -2, 30, as people and programs save it.
const char* const saved_vectors[] = {
    "1.5\n0\n-2\n30",
    "   1.5000000e+00   0.0000000e+00  -2.0000000e+00   3.0000000D+01\n",
    "1.5,0,-2,30,\n",
    "A report\n\"\"\n1.5, 0, -2, 30",
    "a;b;c;d\n1.5;0;-2;30\n",
    "1.5\t0\t-2\t+30\t\n",
    "# load\n1.5 # left\n% note\n0\n\n-2\n30\n\n",
    "\xEF\xBB\xBFload\r\n1.5\r\n0\r\n-2\r\n30\r\n\"\"\r\n",
    "sep=,\nA report,\n,\n\"load, kN\",\n\"1.5\",\n0,\n-2,\n30,\n,\n,\n",
    "load,remark\n1.5,checked\n0,\n-2,not sure\n30,\n",
    ",load\n,1.5\n,0\n,-2\n,30\n",
    "4\n1.5\n0\n-2\n30\n",
    "4\n1.5 0 -2 30\n",
    "4 1.5 0 -2 30\n",
    ",load\n0,1.5\n1,0.0\n2,-2.0\n3,30.0\n",
    ",0\n0,1.5\n1,0.0\n2,-2.0\n3,30.0\n",
    "\t0\n0\t1.5\n1\t0.0\n2\t-2.0\n3\t30.0\n",
    "0,1.5\n1,0\n2,-2\n3,30\n",
    ",0,1,2,3\n0,1.5,0.0,-2.0,30.0\n",
    "\"\",\"x\"\n\"1\",1.5\n\"2\",0\n\"3\",-2\n\"4\",30\n",
    "\"x\"\n\"1\" 1.5\n\"2\" 0\n\"3\" -2\n\"4\" 30\n",
    "%%MatrixMarket matrix array real general\n1 4\n1.5\n0\n-2\n30\n",
    "%%MatrixMarket matrix array real general\n4\n1.5\n0\n-2\n30\n",
    "%%MatrixMarket vector coordinate real general\n4 3\n1 1.5\n4 30\n3 -2\n"};

}  // namespace

TEST_CASE("a vector is read as people and programs save it") {
  for (const std::string text : saved_vectors) {
    CAPTURE(text);
    CHECK(vector_in(text) == Doubles{1.5, 0, -2, 30});
    CHECK(table_in(text, 4).values == Doubles{1.5, 0, -2, 30});
  }
}

TEST_CASE("whole numbers are not taken for a count, an index or a decimal comma") {
  CHECK(vector_in("4\n3\n2\n1\n") == Doubles{4, 3, 2, 1});
  CHECK(vector_in("3\n0.5\n0\n3\n") == Doubles{3, 0.5, 0, 3});
  CHECK(vector_in("load\n0\n1\n2\n3\n") == Doubles{0, 1, 2, 3});
  CHECK(vector_in("0,1,2,3\n") == Doubles{0, 1, 2, 3});
  CHECK(vector_in(",load\n0,5\n1,6\n2,7\n3,8\n") == Doubles{5, 6, 7, 8});
  CHECK(vector_in("1\n", 1) == Doubles{1});
  CHECK(vector_in(",load\n0,7\n", 1) == Doubles{7});
  CHECK(vector_in("1, 5\n", 2) == Doubles{1, 5});
}

TEST_CASE("a comma that may be within a number is refused with its line") {
  for (const std::string text :
       {"0,5\n1,5\n2,5\n3,5", "1,5\n2,5", "1,5 2,5", "1,5, 2,5", "1,5\t0\t0", "1,5;0;0;1,5",
        "1,5\n0\n0\n1,5", "\"1,5\"\n0\n0\n1", "0;1,5\n1;0\n2;0\n3;1", "1,000,2,000",
        "1,234.5\n2,345.5\n3,456.5\n4,567.5", "1.000,5\n2.000,5\n3.000,5\n4.000,5",
        "1 234\n2 345\n3 456\n4 567"}) {
    CAPTURE(text);
    CHECK_ERROR(vector_in("load\n" + text), "b:2: ");
    CHECK_ERROR(vector_in(text), "decimal comma");
    CHECK_ERROR(table_in(text, 4), "decimal comma");
  }
  CHECK_ERROR(vector_in("0\n1,5\n2,5\n3,5\n4,5"), R"(b:2: "1,5" may have a decimal comma)");
  CHECK_ERROR(vector_in("1,5", 2), "decimal comma");
}

TEST_CASE("a vector with too much or too little is refused with the line and the cause") {
  CHECK_ERROR(vector_in("1.5\n\"\"\n0\n0\n1.5"), "b:2: the cell is empty");
  CHECK_ERROR(vector_in("1.5,,0,0,1.5"), "b:1: a cell is empty");
  CHECK_ERROR(vector_in("1.5\n\n0\n1.5"), "3 values, where the vector has 4; line 2, a blank");
  CHECK_ERROR(vector_in("1.5\n#N/A\n0\n1.5"), R"(line 2, "#N/A", is not a number)");
  CHECK_ERROR(vector_in("#N/A\n0.5\n0\n1.5"), R"(line 1, "#N/A", is not a number)");
  CHECK_ERROR(vector_in("4\n1\n\n0\n1"), "b:1: \"4\" may be a count");
  CHECK_ERROR(vector_in("n/a\n0.5\n0\n1.5"), R"(line 1, "n/a", is not a number)");
  CHECK_ERROR(vector_in(",b\n0,1.5\n1,\n2,0\n3,1"), "b:3: \"1\" does not fill the same columns");
  CHECK_ERROR(vector_in(",b\n0,\n1,\n2,\n3,"), "b:2: this column is only an index");
  CHECK_ERROR(vector_in(",b\n0,1.5\n2,0\n1,0\n3,1"), "b:3: this is a table of 2 columns");
  CHECK_ERROR(vector_in("1.5 0\n0 1.5"), "b:2: this is a table of 2 columns");
  CHECK_ERROR(vector_in("0\n1.5\n0.0\n0.0\n1.5"), "save with header=False");
  CHECK_ERROR(vector_in("5\n1.5\n0\n0\n1.5"), "b:1: \"5\" is followed by 4 values");
  CHECK_ERROR(vector_in("4\n1.5\n0\n0"), "b:1: \"4\" may be a count");
  CHECK_ERROR(vector_in("3\n1.5\n0.0\n0.0"), "b:1: \"3\" may be a count");
  CHECK_ERROR(vector_in("1.5\n2\n3\n4\n5\n6\n7"), "more than 4 values");
  CHECK_ERROR(vector_in("NaN\n1\n2\n3\n4"), R"(b:1: the value "NaN" is not finite)");
  CHECK_ERROR(vector_in("1\n2\n50 %\n4"), R"(b:3: the value must be a number, not "%")");
  CHECK_ERROR(vector_in("%%MatrixMarket matrix array real general\n4 2\n"), "not 4 x 2");
  CHECK_ERROR(vector_in(""), "0 values");
  CHECK_ERROR(vector_in("PK\x03\x04\0"s), "convert any other format");
  CHECK_ERROR(vector_in("1", -1), "read_vector: the size must be at least 0, not -1");
}

TEST_CASE("a .npy file may hold any float or integer, in either byte order") {
  CHECK(vector_in(npy("'>f8'", "(1,)", "\x3F\xF8\0\0\0\0\0\0"s), 1) == Doubles{1.5});
  CHECK(vector_in(npy("'<f4'", "(1, 1)", "\0\0\xC0\xBF"s, 2), 1) == Doubles{-1.5});
  CHECK(vector_in(npy("'<f2'", "(2, 1)", "\0\xBE\1\0"s, 3), 2) == Doubles{-1.5, 0x1p-24});
  CHECK(vector_in(npy("'>i2'", "(1, 2)", "\xFF\xFE\1\0"s), 2) == Doubles{-2, 256});
  CHECK(vector_in(npy("'|i1'", "(2,)", "\xFF\n"), 2) == Doubles{-1, 10});
  CHECK(vector_in(npy("'<u8'", "(1L,)", "\0\0\0\0\0\0\0\x80"s), 1) == Doubles{0x1p63});
}

TEST_CASE("any other .npy file is refused with the cause") {
  const std::string whole = npy("'|u1'", "(4,)", "abcd");
  CHECK_ERROR(vector_in(npy("'<c16'", "(4,)", "")), R"(up to 64 bits, not "<c16")");
  CHECK_ERROR(vector_in(npy("[('a', '<f8')]", "(4,)", "")), "not a record");
  CHECK_ERROR(vector_in(npy("'|u1'", "(2, 2)", "abcd")), "the shape must be (4,)");
  CHECK_ERROR(vector_in(npy("'|u1'", "(4,)", "abcd", 4)), "version must be 1, 2 or 3, not 4");
  CHECK_ERROR(vector_in(npy("'<f2'", "(1,)", "\0\x7C"s), 1), "index 0 is inf");
  CHECK_ERROR(vector_in(whole + whole), "more data follow");
  for (std::size_t kept = 6; kept < whole.size(); ++kept)
    CHECK_ERROR(vector_in(whole.substr(0, kept)), "b: the file ends ");
}

TEST_CASE("a vector is written as its suffix says, and reads back bit for bit") {
  const test::TemporaryFolder folder;
  Doubles x{40'000, -0.0, 5e-324, 1e22};  // it starts with its size, and spans several blocks
  for (std::mt19937_64 random(1); x.size() < 40'000;)
    if (const auto value = std::bit_cast<double>(random()); std::isfinite(value))
      x.push_back(value);
  for (const auto& [name, opening] : std::map<std::string, std::string>{
           {"x.NPY", "\x93NUMPY\1\0v\0{'descr': '<f8', 'fortran_order': False, 'shape': (40000,)"s},
           {"x.csv", "40000.0\n-0.0\n5e-324\n1e+22\n"},
           {"x.txt", "40000.0\n"},
           {"x.dat", "%%MatrixMarket matrix array real general\n40000 1\n40000\n-0\n"}}) {
    rf::write_vector(folder.path(name), x);
    CHECK(test::contents(folder.path(name)).starts_with(opening));
    const Doubles back = rf::read_vector(folder.path(name), std::ssize(x));
    CHECK(std::ranges::equal(std::as_bytes(std::span(back)), std::as_bytes(std::span(x))));
    rf::write_vector(folder.path(name), {});
    CHECK(rf::read_vector(folder.path(name), 0).empty());
  }
  CHECK_ERROR(rf::write_vector(folder.path("x.Mat"), x), "does not write .mat files");
  CHECK_ERROR(rf::write_vector(folder.path("y.npy"), Doubles{NAN}), "value 1 is nan");
  CHECK(folder.entries() == 4);
  rf::write_matrix_market(folder.path("x.csv"), Doubles{0.1});
  CHECK(test::contents(folder.path("x.csv")).starts_with("%%MatrixMarket"));
  CHECK(rf::read_vector(folder.path("x.csv"), 1) == Doubles{0.1});
}

TEST_CASE("a mutated vector is read at its size or refused by name") {
  std::vector<std::string> files(std::begin(saved_vectors), std::end(saved_vectors));
  files.push_back(npy("'<i2'", "(4,)", "abcdefgh"));
  std::mt19937 random(1);
  for (std::size_t k = 0; k < 100 * files.size(); ++k) {
    const std::string text = test::mutated(files[k % files.size()], random);
    CAPTURE(text);
    const std::string error = test::error_from([&] { CHECK(vector_in(text).size() == 4); });
    CHECK((error == "no error" || error.starts_with("b:")));
  }
}

TEST_CASE("each saved right-hand side of the rod is read" * doctest::test_suite("data")) {
  for (const auto& file : std::filesystem::directory_iterator(test::data_file("vectors"))) {
    CAPTURE(file.path());
    CHECK(rf::read_vector(file.path(), 4) == Doubles{1.5, 0, 0, 1.5});
  }
}

TEST_CASE("several vectors are read from the columns of a table") {
  const auto columns_in = [](const std::string& text) {
    std::istringstream input(text);
    return rf::detail::read_columns(input, "modes", {.size = 3, .most = 2, .prefers_one = false});
  };
  const std::string by_columns = "\1\1\1\5\6\7";
  std::string fortran = npy("'|i1'", "(3, 2)", by_columns);
  fortran.replace(fortran.find("False"), 5, " True");
  for (const std::string& text :
       {"1 5\n1 6\n1 7\n"s, "u,v\r\n1,5\r\n1,6\r\n1,7\r\n"s, ",0,1\n0,1,5\n1,1,6\n2,1,7\n"s,
        "%%MatrixMarket matrix array real general\n3 2\n1\n1\n1\n5\n6\n7\n"s,
        npy("'|i1'", "(3, 2)", "\1\5\1\6\1\7"), fortran}) {
    CAPTURE(text);
    CHECK(columns_in(text).count == 2);
    CHECK(columns_in(text).values == Doubles{1, 5, 1, 6, 1, 7});
  }
  CHECK(columns_in("1 5.0\n2 6\n3 7\n").values == Doubles{5, 6, 7});
  CHECK(columns_in("u,v\n1,5\n2,6\n3,7\n").count == 2);
  CHECK_ERROR(columns_in("1,5\n1,6\n1,7\n"), "may have a decimal comma");
  CHECK_ERROR(columns_in("u,v\n1.0,(5)\n1.0,(6)\n1.0,(7)\n"), "must be a number");
  CHECK_ERROR(columns_in("4 5 6\n4 5 6\n4 5 6\n"), "keep up to 2 columns");
  CHECK_ERROR(columns_in(npy("'|i1'", "(2, 3)", by_columns)), "(3,1) to (3,2) or (1,3), not");
}

TEST_CASE("a table of right-hand sides is read as people and programs save it") {
  for (const std::string text :
       {"1.5 4\n0 5\n-2 6\n", "1.5;4\n0;5\n-2;6\n", "3\n1.5,4\n0,5\n-2,6\n",
        "a,b,remark\n1.5,4,checked\n0,5,\n-2,6,not sure\n", "1 1.5 4\n2 0 5\n3 -2 6\n",
        ",a,b\n0,1.5,4\n1,0,5\n2,-2,6\n", "0,1\n1.5,4.0\n0.0,5.0\n-2.0,6.0\n",
        "\t0\t1\n0\t1.5\t4.0\n1\t0.0\t5.0\n2\t-2.0\t6.0\n",
        "\"a\" \"b\"\n\"1\" 1.5 4\n\"2\" 0 5\n\"3\" -2 6\n"}) {
    CAPTURE(text);
    CHECK(table_in(text).count == 2);
    CHECK(table_in(text).values == Doubles{1.5, 4, 0, 5, -2, 6});
  }
  CHECK(table_in("%%MatrixMarket matrix coordinate real general\n3 2 2\n1 2 4\n3 1 -2").values ==
        Doubles{0, 4, 0, 0, -2, 0});
}

TEST_CASE("a first column that counts the rows is an index only if it differs from the values") {
  for (const std::string text : {"1 5.0\n2 6\n3 7", "node,b\n1,5.0\n2,6\n3,7"})
    CHECK(table_in(text).values == Doubles{5, 6, 7});
  for (const std::string text : {"1 5\n2 6\n3 7", "0.0e0 5.0e0\n1.0e0 6.0e0\n2.0e0 7.0e0"}) {
    CHECK_ERROR(table_in(text), "b:1: the first column counts the rows, and may be an index or");
    CHECK(vector_in(text, 3) == Doubles{5, 6, 7});
    CHECK(table_in("ramp point\n" + text).count == 2);
  }
  CHECK(table_in("+1 5\n2 6\n3 7").count == 2);
  for (const std::string text :
       {"a,b,c\n1,5,8\n2,6,8\n3,7,8", "a\tb\tc\n1\t5\t8\n2\t6\t8\n3\t7\t8"}) {
    CHECK(table_in(text).count == 3);
    CHECK(table_in(text).may_have_index);
  }
}

TEST_CASE("a table that could be read in two ways is refused with the cause") {
  for (const std::string text : {"1,5\n7,25\n3,5", "1,5;2,5\n0;1\n2;3", "1,5\t2,5\n0\t1\n2\t3",
                                 "a,b\n1,5,2,5\n7,5,2,5\n3,5,2,5", ",a\n0,1,5\n1,2,5\n2,3,5"}) {
    CAPTURE(text);
    CHECK_ERROR(table_in(text), "decimal comma");
  }
  for (const std::string text :
       {",b\n0,1.5\n2,0\n1,0", "\tb\n0\t1.5\n2\t0\n1\t0", "\t0\n0\t1.5\n2\t0\n1\t0"})
    CHECK_ERROR(table_in(text), "does not count up from 0 or 1");
  CHECK_ERROR(table_in("a,b\n1.5,4\n0,(5)\n2,6"), "b:3: \"(5)\" may be a remark");
  CHECK_ERROR(table_in("a,b,c\n1.5,4,(7)\n0,5,(8)\n2,6,(9)"), "b:2: \"(7)\" may be a remark");
  CHECK_ERROR(table_in("1.5 0 -2\n4 5 6"), "transpose it");
  CHECK_ERROR(table_in("1.5 4\n0\n-2 6"), "b:2: \"0\" does not fill the same columns");
}

TEST_CASE("columns are written as the suffix says, and read back bit for bit") {
  const test::TemporaryFolder folder;
  const rf::detail::ColumnList tables[] = {{{1, 2, 3}, {5, 6, 7}},
                                           {{0, 1, 2}, {1, 1, 1}, {2, -0.0, 1e22}},
                                           {{-0.0, 1, 2}, {500, 600, 700}},
                                           {{1.234, 2.345}, {5e-324, 1e-8}},
                                           {{1}, {5}}};
  for (const std::string name : {"x.npy", "x.mtx", "x.txt", "x.tsv", "x.csv"}) {
    for (const rf::detail::ColumnList& table : tables) {
      rf::detail::write_columns(folder.path(name), table);
      const std::string text = test::contents(folder.path(name));
      CAPTURE(text);
      const rf::detail::Columns back = table_in(text, std::ssize(table[0]));
      REQUIRE(back.count == std::ssize(table));
      for (Index k = 0; k < std::ssize(back.values); ++k)
        CHECK(std::bit_cast<Index>(back.values[k]) ==
              std::bit_cast<Index>(table[k % back.count][k / back.count]));
    }
  }
  CHECK(test::contents(folder.path("x.csv")) == "+1.0,5.0\n");
  CHECK(test::contents(folder.path("x.tsv")) == "+1.0\t5.0\n");
  CHECK(test::contents(folder.path("x.npy")).find("'shape': (1, 2)") != std::string::npos);
}
