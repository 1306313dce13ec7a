// Leaves out the tests that cannot run here and says so. If that is all of them, the exit status
// tells CTest that they were skipped.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>

#include "spaces.hpp"

namespace {

constexpr int skipped_status = 77;

/// Notes whether a run went through without starting any test.
struct EmptyRunListener : doctest::IReporter {
  static inline bool was_empty = false;

  explicit EmptyRunListener(const doctest::ContextOptions&) {}
  void test_run_end(const doctest::TestRunStats& stats) override {
    was_empty = stats.numTestCasesPassingFilters == 0;
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
};

REGISTER_LISTENER("empty run", 1, EmptyRunListener);

/// Each name is a type's, as CMake was given it.
template <class... Spaces>
void skip_unavailable(doctest::Context& context, std::initializer_list<std::string> names) {
  const std::string* name = names.begin();
  for (const refrain::Availability& backend : {Spaces::available()...}) {
    if (!backend) {
      std::cout << "SKIPPED: the tests on " << *name << ", as " << backend.reason << '\n';
      context.addFilter("test-case-exclude", ("*<" + *name + ">").c_str());
    }
    ++name;
  }
}

}  // namespace

int main(int count, char** words) {
#ifdef SUITE_GUARD
  const SUITE_GUARD guard;
#endif
  doctest::Context context(count, words);
  skip_unavailable<ALL_SPACES>(context, {SPACE_NAMES});
  if (const char* data = std::getenv("REFRAIN_TEST_DATA"); data == nullptr || *data == '\0') {
    std::cout << "SKIPPED: the tests on public matrices, as REFRAIN_TEST_DATA is not set\n";
    context.addFilter("test-suite-exclude", "*data");
  }
  const int status = context.run();
  return EmptyRunListener::was_empty ? skipped_status : status;
}
