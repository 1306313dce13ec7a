// What lets a user see what happened: DOT, plans and a profiler's ranges.

#include "counting_space.hpp"
#include "graph_support.hpp"

namespace {

bool holds(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("a drawing has every operation, loop, branch and fork, with its label") {
  const test::Counting space;
  const test::Pair<test::Counting> p(space);
  const test::Scalar<test::Counting, int> count(space, "count");
  const auto tick = rf::update_step("tick", test::Increment{});
  const rf::Recording step = rf::record(space, "say \"hi\"\\&\n", [&] {
    rf::concurrently(space, [&] { p.add(1); }, [&] { count.set(0); });
    rf::run(space, count, rf::repeat_while(test::Below{3}, rf::run_if(test::Below{9}, tick)));
    rf::host_task(space, "look", [] {});
  });
  CHECK(rf::to_dot(step) == R"(digraph {
  node [shape=box];
  labeljust=l;
  subgraph cluster_0 {
    label="record: say \"hi\"\\&amp;\n\nreplay: this backend makes the calls one by one";
    n1 [label="concurrently", shape=ellipse];
    n2 [label="parallel_for: axpy"];
    n3 [label="Scalar::set: count"];
    subgraph cluster_4 {
      label="run: count\nhost: this backend has no lowering of its own";
      n5 [label="while", shape=diamond];
      n6 [label="if", shape=diamond];
      n7 [label="update_step: tick"];
    }
    n8 [label="host_task: look"];
  }
  n1 -> n2;
  n1 -> n3;
  n2 -> n5;
  n3 -> n5;
  n5 -> n6 [label=yes];
  n6 -> n7 [label=yes];
  n7 -> n5;
  n6 -> n5 [label=no];
  n5 -> n8 [label=no];
}
)");
}

TEST_CASE("a drawing forks at independent steps, and has a program's scans and recordings") {
  const test::Counting space;
  const test::Scalar<test::Counting, int> count(space, "count");
  const auto step = [](const char* label) { return rf::for_step(label, 3, [](Index) {}); };
  const auto program =
      rf::sequence(rf::independent(step("left"), step("right")),
                   rf::scan_step("offsets", 3, rf::Sum<int>{}, [](Index, int&, bool) {}),
                   rf::record(space, "module", [&] { count.set(0); }));
  CHECK(holds(rf::to_dot(space, count, program), R"(
    n1 [label="independent", shape=ellipse];
    n2 [label="for_step: left"];
    n3 [label="for_step: right"];
    n4 [label="scan_step: offsets"];
    subgraph cluster_5 {
      label="record: module";
      n6 [label="Scalar::set: count"];
    }
  }
  n1 -> n2;
  n1 -> n3;
  n2 -> n4;
  n3 -> n4;
  n4 -> n6;
})"));
}

TEST_CASE_TEMPLATE("a drawing says which lowering was chosen, and why", Space, GRAPH_SPACES) {
  const Space space = test::each_variant<Space>();
  const test::Playground<Space> p(space, 100, 1);
  const auto program = rf::repeat_while(test::OuterGoesOn{}, p.count(), p.fold(), p.mix());
  const rf::Plan plan = rf::plan(space, p.state, program);
  const std::string dot = rf::to_dot(space, p.state, program);
  CHECK(holds(dot, plan.lowering + ": " + plan.reason));
  CHECK(holds(dot, "reduce_step: fold"));
  CHECK(holds(dot, "for_step: mix"));

  const rf::Plan plain = rf::record(space, "plain", [&] { p.state.set({}); }).plan();
  CHECK(plain.lowering == (test::HasGraphs<Space> ? "graph" : "replay"));
  CHECK_FALSE(plain.host_driven);
  const rf::Recording task = rf::record(space, "task", [&] { rf::host_task(space, "log", [] {}); });
  CHECK(holds(task.plan().reason, R"(host_task "log" needs the host)") == test::HasGraphs<Space>);
}

TEST_CASE("a profiler gets nested ranges, named by label") {
  const test::Counting space;
  const test::Scalar<test::Counting, int> count(space, "count");
  const rf::Recording step = rf::record(space, "step", [&] {
    rf::native(space, "library", [](const test::Counting&) {});
    rf::run(space, count, rf::update_step("tick", test::Increment{}));
    rf::host_task(space, "task", [] { throw rf::Error("the user's own"); });
  });
  rf::StaticGraph graph(space, "loop");
  CHECK_ERROR(graph([&] { step.launch(); }), "the user's own");
  CHECK(space.queue().ranges == "loop(step(library()count()task()))");
}

TEST_CASE("a drawing breaks a long label between characters, into strings that Graphviz takes") {
  std::string label;
  for (int k = 0; k < 10'000; ++k) label += "é";
  const std::string dot = rf::to_dot(rf::record(rf::OpenMP{}, label, [] {})), joint = R"(\n" + ")";
  std::string joined;
  for (std::size_t at = 0, end = 0; end != std::string::npos; at = end + joint.size()) {
    end = dot.find(joint, at);
    const std::string piece = dot.substr(at, end - at);
    CHECK(piece.size() < 400);
    CHECK_FALSE(piece.ends_with(label[0]));
    joined += piece;
  }
  CHECK(holds(joined, label));
}
