#pragma once

// How ranks stay in step, even when one of them fails.
//
// Collective work is done in nested scopes. Each ends with an all-gather, at which every rank gives
// all the others a status of one size: a value, or the news that it has failed. A rank that throws
// goes straight to the all-gather that ends its scope. The others find its status at whichever
// all-gather they come to next, and unwind to that same scope, so that all leave it with the same
// error.
//
// A rank that destroys its space, or finishes MPI, leaves a last status that says so. Those that
// come to another all-gather find it there, and gather no more.
//
// A rank that waits for a neighbour's message never gets to an all-gather. So messages pass only
// inside a program, which opens with an all-gather, and in which a failed rank skips its kernels
// but goes on with its messages.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <refrain/core/backend/detail/collective.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/mpi/transport.hpp>

namespace refrain::detail::mpi {

/// Continues a 64-bit FNV-1a hash with a number, or with an optional or a range of them.
template <class T>
void add_to_digest(std::uint64_t& hash, const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    for (const std::byte byte : std::as_bytes(std::span(&value, 1)))
      hash = (hash ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
  } else if constexpr (std::ranges::sized_range<T>) {
    add_to_digest(hash, value.size());
    for (const auto& element : value) add_to_digest(hash, element);
  } else {
    add_to_digest(hash, value.has_value());
    if (value) add_to_digest(hash, *value);
  }
}

/// A hash of some arguments, by which ranks check that they were given the same.
template <class... Values>
std::uint64_t digest_of(const Values&... values) {
  std::uint64_t hash = 0xcbf29ce484222325;
  (add_to_digest(hash, values), ...);
  return hash;
}

class Ranks {
 public:
  explicit Ranks(MPI_Comm communicator);

  Transport& transport() { return transport_; }
  int rank() const { return transport_.rank(); }
  int size() const { return transport_.size(); }

  /// This rank's part of an even split of `count` indices, in which the last ranks may get none.
  Share share(Index count) const;
  /// The rank to which that split gives index i.
  int holder(Index i, Index count) const;

  /// Does `work` in a scope.
  void collectively(FunctionRef<void()> work) { in_scope(work, {}); }
  /// Fails the other ranks' next collective call with the exception that is being handled.
  void abandon();
  /// The same as `collectively` for a program, in which `attempt` puts off what it catches until
  /// the next all-gather.
  void as_program(FunctionRef<void()> work);
  /// Does work that is local to this rank. In a program, an exception is kept for the next
  /// all-gather, and until then such work is skipped.
  void attempt(FunctionRef<void()> work);
  /// The same for work that the other ranks may be waiting for, which is never skipped.
  void persist(FunctionRef<void()> work);

  /// Each rank's value.
  template <class T>
  std::vector<T> gather(const T& value) {
    in_scope([] {}, std::as_bytes(std::span(&value, 1)));
    std::vector<T> all;
    all.reserve(size());
    for (int r = 0; r < size(); ++r) all.push_back(value_of<T>(r));
    return all;
  }

  /// The join, in rank order, of what `compute()` gives on the ranks before `end`.
  template <Reducer R, class Compute>
  typename R::value_type reduce(const R& reducer, const Compute& compute, int end) {
    using Value = typename R::value_type;
    Value mine = reducer.identity(), total = mine;
    in_scope([&, this] { attempt([&] { mine = compute(); }); }, std::as_bytes(std::span(&mine, 1)));
    for (int r = 0; r < end; ++r) total = reducer.join(total, value_of<Value>(r));
    return total;
  }

  template <Reducer R>
  typename R::value_type join(const R& reducer, const typename R::value_type& value,
                              std::optional<int> end = std::nullopt) {
    return reduce(reducer, [&] { return value; }, end.value_or(size()));
  }

  /// See <collective.hpp>.
  template <class... Values>
  void require_same(std::string_view operation, std::string_view what, const Values&... values) {
    require_same_digest(operation, what, digest_of(values...));
  }

 private:
  /// What each rank contributes to an all-gather. Most values fit in it; a larger one follows in a
  /// second all-gather.
  struct Status {
    /// The depth of the scope that ends here, or that has failed.
    std::uint16_t depth;
    bool failed;
    /// Whether a rank has destroyed its space or finished MPI. `value` then holds its number.
    bool departure;
    std::uint32_t value_bytes;
    std::array<std::byte, 32> value;
  };

  struct Failure {
    int depth;
    std::string message;
  };

  void in_scope(FunctionRef<void()> work, std::span<const std::byte> value);
  void keep_failure();
  /// Sets `agreed_` if a rank has failed.
  void all_gather(std::span<const std::byte> value);
  Failure broadcast_failure();
  void require_same_digest(std::string_view operation, std::string_view what, std::uint64_t digest);

  /// The value that rank r contributed to the last all-gather.
  template <class T>
  T value_of(int r) const {
    std::array<std::byte, sizeof(T)> bytes{};
    std::memcpy(bytes.data(),
                sizeof(T) <= sizeof(Status::value) ? statuses_[r].value.data()
                                                   : large_values_.data() + r * sizeof(T),
                sizeof(T));
    return std::bit_cast<T>(bytes);
  }

  Transport transport_;
  int depth_ = 0, programs_ = 0;
  /// This rank's failure until the next all-gather, and then the one that all are unwinding from.
  std::optional<Failure> own_, agreed_;
  std::vector<Status> statuses_;
  std::vector<std::byte> large_values_;
};

}  // namespace refrain::detail::mpi
