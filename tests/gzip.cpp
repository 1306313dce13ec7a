#include <zlib.h>

#include "mutations.hpp"

namespace {

std::string gzipped(const std::string& text) {
  const test::TemporaryFolder folder;
  gzFile file = gzopen(folder.path("a.gz").c_str(), "wb");
  REQUIRE(gzwrite(file, text.data(), static_cast<unsigned>(text.size())) == std::ssize(text));
  REQUIRE(gzclose(file) == Z_OK);
  return test::contents(folder.path("a.gz"));
}

}  // namespace

TEST_CASE("gzip is unpacked whatever the name, in one member or several") {
  const test::TemporaryFolder folder;
  rf::HostMatrix a = rf::poisson2d(70);  // it spans several blocks, packed and unpacked
  std::mt19937_64 random(1);
  for (double& value : a.values) value = static_cast<double>(random());
  rf::write_matrix_market(folder.path("a.mtx"), a);
  const std::string text = test::contents(folder.path("a.mtx"));
  CHECK(rf::read_matrix_market(folder.write("packed", gzipped(text))).values == a.values);
  const std::string members = gzipped(text.substr(0, 99)) + gzipped("") + gzipped(text.substr(99));
  CHECK(test::read_text(members + std::string(512, '\0')).values == a.values);
}

TEST_CASE("other bytes after a gzip member are ignored") {
  const std::string text = test::valid_files().front();
  for (const char* after : {"\n", "more", "\x1F", "\x1F more"})
    CHECK(test::read_text(gzipped(text) + after).values == test::read_text(text).values);
  std::istringstream vector(gzipped("1.5\n2\n") + "3\n");
  CHECK(rf::read_vector(vector, "b", 2) == std::vector{1.5, 2.0});
}

TEST_CASE("gzip that is cut short, damaged or holds an archive is refused") {
  const std::string text = test::valid_files().front(), packed = gzipped(text);
  for (std::size_t kept = 2; kept < packed.size(); ++kept)
    CHECK_ERROR(test::read_text(packed.substr(0, kept)), "a.mtx: the gzip data ends early");
  std::string spoilt = packed;
  spoilt[spoilt.size() - 6] ^= 1;  // in the checksum
  CHECK_ERROR(test::read_text(spoilt), "the gzip data is damaged");
  CHECK_ERROR(test::read_text(packed + spoilt), "the gzip data is damaged");
  CHECK_ERROR(test::read_text(packed + packed.substr(0, 2)), "the gzip data ends early");
  CHECK_ERROR(test::read_text(gzipped(packed)), "unpack an archive");
  CHECK_ERROR(test::read_text(gzipped("")), "the file is empty");
  CHECK_ERROR(test::read_text(gzipped("a/a.mtx" + std::string(250, '\0') + "ustar  " + text)),
              "unpack an archive");
  test::check_mutations(packed, 500);
}
