#include <refrain/core/error.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/static_graph.hpp>

namespace refrain {

using detail::Recorder;

void StaticGraph::run(detail::FunctionRef<void()> body) {
  if (!queue_) detail::fail("StaticGraph", {}, "it was moved from");
  const bool collected = Recorder::of(*queue_, "StaticGraph", label_) != nullptr;
  const Recorder* outer = Recorder::current();
  ++counters_.calls;
  const detail::ProfiledRange range(*queue_, label_);
  if (!cache_ || collected || (outer != nullptr && outer->mode() != Recorder::Mode::deferring)) {
    ++counters_.direct;
    return body();
  }

  Recorder recorder(*queue_, label_, Recorder::Mode::deferring,
                    [this](std::span<const detail::Operation> segment) { submit(segment); });
  try {
    body();
  } catch (...) {
    recorder.flush();
    throw;
  }
  recorder.flush();
  if (recorder.mode() == Recorder::Mode::bypassed) ++counters_.direct;
}

void StaticGraph::submit(std::span<const detail::Operation> segment) {
  switch (cache_->submit(segment)) {
    case detail::GraphCache::Outcome::refreshed: ++counters_.refreshed; break;
    case detail::GraphCache::Outcome::built: ++counters_.built; break;
    case detail::GraphCache::Outcome::direct: ++counters_.direct; break;
  }
}

}  // namespace refrain
