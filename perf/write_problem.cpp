// Writes a generated matrix as Matrix Market, so that `refrain solve` can be timed on it.

#include "elliptic.hpp"
#include "guarded_main.hpp"

namespace refrain::perf {
namespace {

int run(int count, char** words) {
  if (count != 3) throw Error("give a problem, such as jumps:100, and the file to write");
  write_matrix_market(words[2], elliptic_problem(words[1]).a);
  return 0;
}

}  // namespace
}  // namespace refrain::perf

int main(int count, char** words) {
  return refrain::perf::guarded_main(refrain::perf::run, count, words);
}
