#pragma once

#include <string>

#include <refrain/core/graph/recording.hpp>
#include <refrain/core/program/program.hpp>

namespace refrain {
namespace detail {

std::string draw(const Operation& whole);

}  // namespace detail

/// The recording in Graphviz's DOT language: its operations by label, their order, and how it and
/// each program in it is lowered and why.
std::string to_dot(const Recording& recording);

/// The same for what `run` would do with these arguments.
template <ExecutionSpace Space, class State, Step Program>
std::string to_dot(const Space& space, const Scalar<State, typename Space::Memory>& state,
                   const Program& program) {
  return detail::draw(detail::describe_run(space, "run", state.label(), state.detail_address(),
                                           plan(space, state, program), sequence(program)));
}

}  // namespace refrain
