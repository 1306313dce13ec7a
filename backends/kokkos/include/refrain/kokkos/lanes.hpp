#pragma once

#include <cstddef>
#include <cstring>

#include <refrain/core/team.hpp>
#include <refrain/kokkos/kokkos_memory.hpp>

namespace refrain::detail::kokkos {

using TeamPolicy = ::Kokkos::TeamPolicy<Execution>;
using Member = TeamPolicy::member_type;

/// The threads of one of Kokkos's teams, a power of two of them; or by default one thread alone.
class Lanes {
 public:
  using Memory = KokkosMemory;
  /// The scratch memory that each lane has, to show a value to another.
  static constexpr std::size_t exchange_bytes = 16;

  Lanes() = default;
  REFRAIN_FUNCTION Lanes(const Member& member, std::byte* exchange)
      : member_(&member),
        exchange_(exchange),
        lane_(member.team_rank()),
        size_(member.team_size()) {}

  REFRAIN_FUNCTION int lane() const { return lane_; }
  REFRAIN_FUNCTION int size() const { return size_; }
  REFRAIN_FUNCTION void barrier() const {
    if (size_ > 1) member_->team_barrier();
  }

  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    call_user(body, arguments...);
  }

  /// Pairs of lanes swap their values and join them in the same order, so all end with the same
  /// bits.
  template <class R, class T>
  REFRAIN_FUNCTION T join(const R& reducer, T value) const {
    for (int distance = 1; distance < size_; distance *= 2) {
      const T other = from_lane(lane_ ^ distance, value);
      value = (lane_ & distance) == 0 ? reducer.join(value, other) : reducer.join(other, value);
    }
    return value;
  }

 private:
  template <class T>
  REFRAIN_FUNCTION T from_lane(int source, T value) const {
    for (std::size_t done = 0; done < sizeof(T); done += exchange_bytes) {
      std::byte* piece = reinterpret_cast<std::byte*>(&value) + done;
      const std::size_t bytes =
          sizeof(T) - done < exchange_bytes ? sizeof(T) - done : exchange_bytes;
      memcpy(exchange_ + lane_ * exchange_bytes, piece, bytes);
      barrier();
      memcpy(piece, exchange_ + source * exchange_bytes, bytes);
      barrier();
    }
    return value;
  }

  const Member* member_ = nullptr;
  std::byte* exchange_ = nullptr;
  int lane_ = 0, size_ = 1;
};

using Team = BasicTeam<Lanes>;

}  // namespace refrain::detail::kokkos
