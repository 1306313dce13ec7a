#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <refrain/checked/job.hpp>

namespace refrain::detail::checked {

/// While it lives, each of a job's captures that looks like an address in host memory is changed to
/// one that faults. A number may look so too, so the results of such a run must not be kept.
class SpoiltPointers {
 public:
  explicit SpoiltPointers(Job& job);
  SpoiltPointers(const SpoiltPointers&) = delete;
  SpoiltPointers& operator=(const SpoiltPointers&) = delete;
  ~SpoiltPointers() { toggle(); }

  bool any() const { return !words_.empty(); }

 private:
  void toggle();

  std::vector<std::byte*> words_;
};

}  // namespace refrain::detail::checked
