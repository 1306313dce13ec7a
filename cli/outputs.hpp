#pragma once

#include <string>
#include <vector>

#include <refrain/core/base/detail/callables.hpp>

namespace refrain::cli {

/// Refuses, before any time is spent, a file that `flag` cannot write, or that would destroy one of
/// the `others` that the command uses, among which `-` is standard input.
void check_output(const std::string& flag, const std::string& path,
                  const std::vector<std::string>& others = {});

/// Calls `write`, which writes `path`. A pipe or a device may block for ever, so meanwhile a signal
/// to stop ends the program. A file is finished first.
void write_output(const std::string& path, detail::FunctionRef<void()> write);

/// The same for an output whose failure must not cost the others. It says what went wrong, and
/// gives whether all went well.
bool try_output(const std::string& path, detail::FunctionRef<void()> write);
/// The same for what `print` sends to standard output.
bool try_report(detail::FunctionRef<void()> print);

/// Throws unless all that was printed has reached standard output.
void flush_report();

/// Writes a line to standard error, with any control characters in it as text.
void say(const std::string& message);

}  // namespace refrain::cli
