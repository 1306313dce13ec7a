#include "mutations.hpp"

TEST_CASE("a mutated file is read soundly or refused by name") {
  for (const std::string& valid : test::valid_files()) {
    CHECK_NOTHROW(test::read_text(valid));
    CHECK(test::check_mutations(valid, 3000) > 30);  // or the mutations are too coarse to test much
  }
}
