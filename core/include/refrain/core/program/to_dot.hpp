#pragma once

#include <string>

#include <refrain/core/graph/recording.hpp>
#include <refrain/core/program/program.hpp>

namespace refrain {
namespace detail {

std::string draw(const Operation& whole);

}  // namespace detail

/// Returns a drawing of a recording, in Graphviz's DOT language. It shows the operations by label,
/// their order, and the Plan of the recording and of each program in it.
std::string to_dot(const Recording& recording);

/// Returns a drawing of what `run` would do with these arguments, in Graphviz's DOT language.
template <ExecutionSpace Space, class State, Step Program>
std::string to_dot(const Space& space, const Scalar<State, typename Space::Memory>& state,
                   const Program& program) {
  return detail::draw(detail::describe_run(space, "run", state.label(), state.detail_address(),
                                           plan(space, state, program), sequence(program)));
}

}  // namespace refrain
