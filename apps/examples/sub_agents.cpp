// Gives two sub-agents their own view of one server: one may only look, and the other must ask.
// usage: example-sub_agents PATH/TO/example-in_process_server

#include <iostream>

#include <troupe/troupe.hpp>

namespace {

/// A real host would keep `answer` until its user has decided.
void approve_small_amounts(const troupe::approval_request& asked,
                           const troupe::responder<bool>& answer) {
  answer(asked.arguments.value().value("amount", 0) <= 10);
}

void show_tools(const troupe::scope& agent) {
  std::cout << agent.name() << " sees";
  for (const auto& tool : agent.tools()) std::cout << ' ' << tool.name;
  std::cout << '\n';
}

void add(const troupe::scope& agent, int amount) {
  const auto reply = agent.call("mcp__counter__add", {{"amount", amount}}).get();
  std::cout << agent.name() << " adds " << amount << ": ";
  if (reply)
    std::cout << reply->text() << '\n';
  else
    std::cout << to_string(reply.error().code) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  troupe::host host{{.servers = {{.name = "counter", .command = argv[1], .args = {"--stdio"}}}}};
  host.wait_ready().get().value();

  const auto reviewer = host.open_scope("reviewer", {.deny = {"mcp__*__add"}});
  const auto worker = host.open_scope("worker", {.approve = approve_small_amounts});
  show_tools(reviewer);
  show_tools(worker);
  add(reviewer, 1);
  add(worker, 5);

  // A child cannot do more than its parent.
  const auto intern = worker.open_child("intern");
  add(intern, 500);
  intern.close();
}
