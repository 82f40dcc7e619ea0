#include "apps/troupe/demo/cluster_tour.hpp"

#include "apps/troupe/demo/presenter.hpp"
#include "apps/troupe/demo/servers.hpp"
#include "apps/troupe/output/servers.hpp"

namespace troupe::cli {
namespace {

/// The steps of `troupe demo --cluster`. A step throws `bad_result` if what it is about to describe
/// did not happen.
class cluster_tour {
 public:
  cluster_tour(command_context& current, std::map<std::string, node_process>& nodes)
      : context_(current), presenter_(current), nodes_(nodes) {}

  void run() {
    presenter_.say(
        "This process is the " + presenter_.theme().bold("coordinator") +
        " of a cluster, and two others are its nodes.\nThey speak mutual TLS on loopback, "
        "with certificates made just now.");
    presenter_.heading("1. Servers are placed on nodes");
    presenter_.say(
        "Each may run on either. First the coordinator waits out any lease of an earlier one.");
    presenter_.run_line_as_typed("list");
    presenter_.run_line_as_typed("call ledger pay to=Ada amount=25");

    presenter_.heading("2. A node is killed");
    const auto first = ledger().node;
    const auto killed = steady_clock::now();
    presenter_.say("The ledger is on " + first + ", which is process " +
                   std::to_string(nodes_.at(first).pid()) + ". It gets SIGKILL.");
    nodes_.at(first).end(true);
    await_ledger([](const server_info& now) { return now.status != server_status::connected; });
    presenter_.run_line_as_typed("cluster status", 1);

    presenter_.heading("3. Its servers move");
    presenter_.say("The node might only be cut off, so nothing moves until its lease has run out.");
    const auto moved = await_ledger(
        [](const server_info& now) { return now.status != server_status::reconnecting; });
    if (moved.status != server_status::connected || moved.node == first)
      tour_presenter::stop(status_line(moved, {}));
    presenter_.show(status_line(moved, presenter_.theme()));
    presenter_.say("That was " + std::to_string((changed_at_ - killed) / milliseconds{1}) +
                   " ms after the kill. Callers change nothing.");
    presenter_.run_line_as_typed("call ledger pay to=Grace amount=40");
    presenter_.run_line_as_typed("call ledger payments");
    presenter_.run_line_as_typed("list");
  }

 private:
  server_info ledger() { return context_.host().describe("ledger").get().value().info; }

  server_info await_ledger(bool (*is_awaited)(const server_info&)) {
    const auto watch =
        context_.host().on_status([this](const server_info&) { context_.loop.wake(); });
    server_info now;
    context_.wait_until([&] { return is_awaited(now = ledger()); }, "waiting for ledger").value();
    changed_at_ = steady_clock::now();
    return now;
  }

  command_context& context_;
  tour_presenter presenter_;
  std::map<std::string, node_process>& nodes_;
  steady_clock::time_point changed_at_;
};

}  // namespace

result<config> demo_cluster::start(command_context& current, const std::string& folder) try {
  init_cluster(folder, {"coordinator", "east", "west"}).value();
  auto demo = demo_config(folder);
  for (const std::string name : {"east", "west"}) {
    demo.settings.nodes[name] = nodes_.try_emplace(name, folder, name).first->second.address();
    for (auto& entry : demo.servers) entry.node.push_back(name);
  }
  // The bundled servers stop at once, so a move need not wait for that as long as usual.
  demo.settings.shutdown_grace = milliseconds{200};
  current.membership = {folder + "/coordinator"};
  current.joins = false;
  return demo;
} catch (const bad_result& failure) {
  return failure.error();
}

result<void> demo_cluster::tour(command_context& current) {
  return run_tour_steps(current, [&] { cluster_tour{current, nodes_}.run(); });
}

std::string demo_cluster::shell_suggestions(const style& theme) {
  return '\n' + theme.bold("Your turn.") + " Try " + theme.cyan("cluster status") + " or " +
         theme.cyan("help") + ". Ctrl-D leaves.\n\n";
}

}  // namespace troupe::cli
