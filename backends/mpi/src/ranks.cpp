#include <algorithm>
#include <new>
#include <utility>

#include <refrain/core/base/error.hpp>
#include <refrain/mpi/ranks.hpp>

namespace refrain::detail::mpi {
namespace {

std::string current_message() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "the host has no memory left";
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "something was thrown that is not a std::exception";
  }
}

/// Counts one more while the result lives.
auto one_more(int& count) {
  ++count;
  return Finally([&count] { --count; });
}

}  // namespace

Ranks::Ranks(MPI_Comm communicator) : transport_(communicator), statuses_(size()) {
  Status departure{.depth = 0, .failed = false, .departure = true, .value_bytes = 0, .value = {}};
  const int leaver = rank();
  std::memcpy(departure.value.data(), &leaver, sizeof leaver);
  transport_.set_departure(std::as_bytes(std::span(&departure, 1)));
}

Share Ranks::share(Index count) const {
  in_range("Mpi::share", {}, "the count", count, 0);
  const Index each = count / size(), longer = count % size();
  return {each * rank() + std::min<Index>(rank(), longer), each + (rank() < longer ? 1 : 0)};
}

int Ranks::holder(Index i, Index count) const {
  const Index each = count / size(), longer = count % size();
  return static_cast<int>(i < longer * (each + 1) ? i / (each + 1) : (i - longer) / each);
}

void Ranks::abandon() {
  try {
    collectively([] { throw; });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller has the cause
  }
}

void Ranks::as_program(FunctionRef<void()> work) {
  collectively([&] {
    collectively([] {});
    const auto program = one_more(programs_);
    work();
  });
}

void Ranks::attempt(FunctionRef<void()> work) {
  if (!own_) persist(work);
}

void Ranks::persist(FunctionRef<void()> work) {
  if (programs_ == 0) return work();
  try {
    work();
  } catch (...) {
    if (agreed_) throw;
    keep_failure();
  }
}

void Ranks::keep_failure() {
  if (!own_) own_ = {depth_, current_message()};
}

void Ranks::in_scope(FunctionRef<void()> work, std::span<const std::byte> value) {
  const auto scope = one_more(depth_);
  try {
    if (!agreed_) work();
  } catch (...) {
    if (!agreed_) keep_failure();
  }
  if (!agreed_) all_gather(value);
  if (!agreed_) return;
  const Error error(agreed_->message);
  if (agreed_->depth >= depth_) agreed_.reset();
  throw Error(error);
}

void Ranks::all_gather(std::span<const std::byte> value) {
  // Also if MPI refuses the call: a failure that stayed would make `attempt` skip later kernels.
  const Finally forget_failure([this] { own_.reset(); });
  Status mine{.depth = static_cast<std::uint16_t>(own_ ? own_->depth : depth_),
              .failed = own_.has_value(),
              .departure = false,
              .value_bytes = static_cast<std::uint32_t>(value.size()),
              .value = {}};
  const bool large = value.size() > mine.value.size();
  if (own_) {
    const std::uint64_t digest = digest_of(own_->message);
    std::memcpy(mine.value.data(), &digest, sizeof digest);
  } else if (!large) {
    std::ranges::copy(value, mine.value.begin());
  }
  transport_.all_gather(&mine, sizeof mine, statuses_.data());

  const auto differs = [&](const Status& status) {
    return status.depth != mine.depth || status.value_bytes != mine.value_bytes;
  };
  if (const auto gone = std::ranges::find_if(statuses_, &Status::departure);
      gone != statuses_.end()) {
    // No scope is as wide as 0, so this failure stays.
    agreed_ = {0, "Mpi: rank " +
                      std::to_string(value_of<int>(static_cast<int>(gone - statuses_.begin()))) +
                      " has left, by destroying its space or finishing MPI, so no collective call "
                      "can go on; it may have thrown outside one, or skipped this one"};
    transport_.set_departure({});
  } else if (std::ranges::any_of(statuses_, &Status::failed)) {
    agreed_ = broadcast_failure();
  } else if (std::ranges::any_of(statuses_, differs)) {
    agreed_ = {std::ranges::min(statuses_, {}, &Status::depth).depth,
               "Mpi: the ranks are in different collective calls; every rank must make the same "
               "calls in the same order, and use local() for work of its own"};
  } else if (large) {
    large_values_.resize(value.size() * statuses_.size());
    transport_.gather(value.data(), value.size(), large_values_.data());
  }
}

// The failure that ends the widest scope counts, and of those the lowest rank's.
Ranks::Failure Ranks::broadcast_failure() {
  const auto cause = std::ranges::min_element(
      statuses_, {}, [](const Status& status) { return std::pair(!status.failed, status.depth); });
  const int culprit = static_cast<int>(cause - statuses_.begin());
  std::string message = own_ ? own_->message : "";
  std::size_t length = message.size();
  transport_.broadcast(std::as_writable_bytes(std::span(&length, 1)), culprit);
  message.resize(length);
  transport_.broadcast(std::as_writable_bytes(std::span(message)), culprit);
  const bool everywhere = std::ranges::all_of(statuses_, [&](const Status& status) {
    return status.failed && status.value == cause->value;
  });
  return {cause->depth, everywhere ? message : "rank " + std::to_string(culprit) + ": " + message};
}

void Ranks::require_same_digest(std::string_view operation, std::string_view what,
                                std::uint64_t digest) {
  const std::vector<std::uint64_t> all = gather(digest);
  const auto odd = std::ranges::find_if(all, [&](std::uint64_t its) { return its != all[0]; });
  if (odd != all.end())
    fail(operation, {}, "every rank needs the same ", what, ", but those of rank ",
         odd - all.begin(), " differ from rank 0's");
}

}  // namespace refrain::detail::mpi
