#include <array>
#include <charconv>
#include <string>

#include <refrain/core/base/detail/kernel_fault.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail {

std::string in_quotes(std::string_view text) { return '"' + std::string(text) + '"'; }

std::string to_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string join_numbers(std::span<const Index> numbers, std::string_view separator) {
  std::string text;
  for (const Index number : numbers) text += words(text.empty() ? "" : separator, number);
  return text;
}

void fail(std::string_view operation, std::string_view label, std::string_view problem) {
  std::string message(operation);
  if (!label.empty()) message.append(" ").append(in_quotes(label));
  throw Error(message.append(": ").append(problem));
}

Index in_range(std::string_view operation, std::string_view label, std::string_view what,
               Index value, Index least, Index most) {
  if (least <= value && value <= most) return value;
  if (most == INT64_MAX) fail(operation, label, what, " must be at least ", least, ", not ", value);
  fail(operation, label, what, " must be between ", least, " and ", most, ", not ", value);
}

void fail(const KernelFault& fault, std::string_view label) {
  const auto [kind, got, limit] = fault;
  switch (kind) {
    case KernelFault::Kind::length:
      fail("step", label, "the length given to up_to must be between 0 and ", limit, ", not ", got);
    case KernelFault::Kind::scratch:
      fail("scratch", label, "the team has asked for ", got, " bytes in all, but ", limit,
           " were reserved; see Teams::with_scratch");
    case KernelFault::Kind::nested_scratch:
      fail("scratch", label,
           "it was asked for inside for_each, reduce or single, but the whole team must ask; move "
           "the call before the loop");
    case KernelFault::Kind::narrow_end:
      fail("for_each or reduce", label, "the type of the loop's end cannot hold its beginning, ",
           got, "; give the end as an rf::Index");
    case KernelFault::Kind::own_share:
      fail("reduction", label,
           "the body asks for lane(), and then adds to the total outside the team's loops, where "
           "only thread 0 counts; add each thread's share in for_each, and the whole team's in "
           "single");
    default:
      fail("body", label, "its index is a ", 8 * fault.limit, "-bit integer that cannot hold ", got,
           "; take an rf::Index");
  }
}

void fail_check(const char* message) { throw Error(message); }

std::exception_ptr error_of(const FaultRecord& fault) {
  try {
    if (fault.kind == KernelFault::Kind::check) fail_check(fault.message);
    if (fault.kind != KernelFault::Kind::none) fail(fault);
  } catch (const Error&) {
    return std::current_exception();
  }
  return nullptr;
}

}  // namespace refrain::detail
