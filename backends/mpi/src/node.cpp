#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include <refrain/mpi/node.hpp>

namespace refrain::detail::mpi {

NodeShare share_node(MPI_Comm communicator) {
  MPI_Comm split = MPI_COMM_NULL;
  check(MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &split),
        "finding the ranks on this machine");
  const Transport node(split);
  MPI_Comm_free(&split);

  cpu_set_t mine{};
  sched_getaffinity(0, sizeof mine, &mine);
  std::vector<cpu_set_t> all(node.size());
  node.gather(&mine, sizeof mine, all.data());
  const auto rivals = std::ranges::count_if(all, [&](cpu_set_t its) {
    CPU_AND(&its, &its, &mine);
    return CPU_COUNT(&its) > 0;
  });
  const int threads = std::max(1, CPU_COUNT(&mine) / std::max(1, static_cast<int>(rivals)));
  // With any but the first, OpenMP has already narrowed this thread's cores to one place.
  const bool arranged = std::ranges::any_of(
      std::array{"OMP_NUM_THREADS", "OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY"},
      [](const char* name) { return std::getenv(name) != nullptr; });
  return {node.rank(), node.size(), arranged ? 0 : threads};
}

}  // namespace refrain::detail::mpi
