#include <refrain/core/program/to_dot.hpp>

namespace refrain {
namespace detail {
namespace {

/// Graphviz reads at most 16,384 bytes between quotes, and lays out nothing wider than 65,535
/// points. So long lines are broken, and each is a string of its own, joined by `+`.
std::string as_dot_string(std::string_view text) {
  constexpr int longest_line = 200;
  std::string result = "\"";
  int length = 0;
  for (const char c : text) {
    const bool starts_character = (static_cast<unsigned char>(c) & 0xC0) != 0x80;
    if (length >= (starts_character ? longest_line : longest_line + 3)) {
      result += R"(\n" + ")";
      length = 0;
    }
    ++length;
    if (c == '"' || c == '\\')
      result += {'\\', c};
    else if (c == '\n')
      result += "\\n";
    else if (c == '&')  // Graphviz reads HTML entities in any label
      result += "&amp;";
    else
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return result + '"';
}

std::string caption(const Operation& operation) {
  std::string text(operation.kind);
  if (!operation.label.empty()) text += ": " + operation.label;
  if (!operation.note.empty()) text += "\n" + operation.note;
  return as_dot_string(text);
}

class Drawing {
 public:
  explicit Drawing(const Operation& whole) { add(whole, {}); }

  /// The edges come last, as Graphviz puts a node in any cluster that mentions it.
  std::string text() const {
    return "digraph {\n  node [shape=box];\n  labeljust=l;\n" + nodes_ + edges_ + "}\n";
  }

 private:
  /// The start of an edge to whatever comes next.
  struct Exit {
    std::string node;
    std::string_view attributes = {};
  };
  using Exits = std::vector<Exit>;

  Exits add(const Operation& operation, const Exits& before) {
    using Flow = Operation::Flow;
    if (!operation.parts) return {{add_node(operation, "", before)}};
    if (operation.kind.empty()) return add_parts(operation, before);  // a branch of concurrently
    if (operation.flow == Flow::in_order) return add_cluster(operation, before);
    if (operation.flow == Flow::side_by_side) return add_branches(operation, before);

    const std::string test = add_node(operation, ", shape=diamond", before);
    Exits after = add_parts(operation, {{test, " [label=yes]"}});
    if (operation.flow == Flow::repeated) connect(std::exchange(after, {}), test);
    after.push_back({test, " [label=no]"});
    return after;
  }

  Exits add_parts(const Operation& operation, Exits exits) {
    for (const Operation& part : *operation.parts) exits = add(part, exits);
    return exits;
  }

  Exits add_cluster(const Operation& operation, const Exits& before) {
    nodes_ += indent_ + "subgraph cluster_" + std::to_string(count_++) + " {\n";
    indent_ += "  ";
    nodes_ += indent_ + "label=" + caption(operation) + ";\n";
    Exits after = add_parts(operation, before);
    indent_.resize(indent_.size() - 2);
    nodes_ += indent_ + "}\n";
    return after;
  }

  Exits add_branches(const Operation& operation, const Exits& before) {
    const std::string fork = add_node(operation, ", shape=ellipse", before);
    Exits after;
    for (const Operation& branch : *operation.parts)
      for (Exit& exit : add(branch, {{fork}})) after.push_back(std::move(exit));
    return after;
  }

  std::string add_node(const Operation& operation, const char* style, const Exits& before) {
    std::string node = "n";
    node += std::to_string(count_++);
    nodes_ += indent_ + node + " [label=" + caption(operation) + style + "];\n";
    connect(before, node);
    return node;
  }

  void connect(const Exits& exits, const std::string& node) {
    for (const Exit& exit : exits)
      edges_ += "  " + exit.node + " -> " + node + std::string(exit.attributes) + ";\n";
  }

  std::string nodes_, edges_, indent_ = "  ";
  int count_ = 0;
};

}  // namespace

std::string draw(const Operation& whole) { return Drawing(whole).text(); }

}  // namespace detail

std::string to_dot(const Recording& recording) {
  detail::Operation whole = recording.detail_recorded().as_operation();
  whole.note = detail::summary(recording.plan());
  return detail::draw(whole);
}

}  // namespace refrain
