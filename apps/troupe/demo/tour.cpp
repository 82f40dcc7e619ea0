#include "apps/troupe/demo/tour.hpp"

#include <array>
#include <deque>
#include <utility>

#include <troupe/host.hpp>

#include "apps/troupe/demo/presenter.hpp"
#include "apps/troupe/demo/servers.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/output/servers.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

std::string in_ms(steady_clock::duration time) {
  return std::to_string(time / milliseconds{1}) + " ms";
}

/// How a start or a restart ended, and when.
struct status_change {
  server_info server;
  steady_clock::time_point when;
};

/// The steps of `troupe demo`. A step throws `bad_result` if what it is about to describe did not
/// happen.
class demo_tour {
 public:
  explicit demo_tour(command_context& current)
      : context_(current),
        presenter_(current),
        watch_(current.host().on_status([this](const server_info& server) { record(server); })) {}

  void run() {
    presenter_.say(presenter_.theme().bold("Troupe") +
                   " keeps MCP servers running for the agents that depend on them.\n"
                   "This tour is live: real processes, real crashes, real timings.");
    if (presenter_.theme().terminal)
      presenter_.show(presenter_.theme().dim("Ctrl-C skips it.") + '\n');
    for (const auto step : {&demo_tour::parallel_start, &demo_tour::first_call,
                            &demo_tour::crash_in_write, &demo_tour::crash_storm, &demo_tour::hang})
      (this->*step)();
  }

 private:
  void parallel_start() {
    presenter_.heading("1. Servers start in parallel");
    presenter_.say("Three servers, each of them slow to load.");
    const auto start = steady_clock::now();
    const auto count = context_.host().servers().get().value().size();
    context_.host().start();

    steady_clock::duration sum{}, longest{};
    for (std::size_t shown = 0; shown < count; ++shown) {
      const auto [server, when] = next_outcome("starting");
      const auto time = when - start;
      expect(server.status == server_status::connected, server);
      presenter_.show("  " + pad(in_ms(time), 9) + status_line(server, presenter_.theme()));
      sum += longest = time;
    }
    presenter_.say("All up in " + in_ms(longest) + ", where one after another would take about " +
                   in_ms(sum) + ".");
  }

  void first_call() {
    presenter_.heading("2. Tools are called by name");
    presenter_.run_line_as_typed("tools ledger");
    presenter_.run_line_as_typed("call ledger pay to=Ada amount=25");
  }

  void crash_in_write() {
    presenter_.heading("3. A crash never repeats a write");
    presenter_.say("This time the ledger records the payment and is killed before it can answer.");
    presenter_.run_line_as_typed("call ledger pay to=Grace amount=40 crash=true",
                                 exit_status(errc::connection_lost));
    const auto ledger = next_outcome("restarting ledger").server;
    expect(ledger.status == server_status::connected, ledger);
    presenter_.show(status_line(ledger, presenter_.theme()));
    presenter_.say("Troupe has restarted the server, but it did not send the call again.");
    presenter_.run_line_as_typed("call ledger payments");
    presenter_.say("A blind retry would have paid Grace twice.");
  }

  void crash_storm() {
    presenter_.heading("4. A crash storm trips the breaker");
    presenter_.say("Now a server dies every time it comes back.");
    const auto most_crashes = 3 * reconnect_settings{}.burst_limit;
    server_info flaky;
    for (std::size_t crash = 1; crash <= most_crashes; ++crash) {
      if (context_.loop.interrupted()) tour_presenter::stop("it was skipped");
      const auto start = steady_clock::now();
      const auto call =
          context_.scope().call(tool_id{"flaky", "crash"}, protocol::unchecked_json("{}"));
      context_.await(call, "crashing flaky");
      flaky = next_outcome("restarting flaky").server;
      const auto label = "  " + pad("crash " + std::to_string(crash), 9);
      if (flaky.status != server_status::connected) {
        presenter_.show(label + presenter_.theme().red(to_string(flaky.status)) + '\n');
        break;
      }
      presenter_.show(label + presenter_.theme().green("restarted") +
                      presenter_.theme().dim(" in " + in_ms(steady_clock::now() - start)) + '\n');
    }
    expect(flaky.status == server_status::suspended, flaky);
    presenter_.say(
        "Troupe stops restarting it. Calls to it fail at once, and the others carry on.");
    presenter_.run_line_as_typed("call flaky ping", exit_status(errc::suspended));
    presenter_.run_line_as_typed("call clock now");
  }

  void hang() {
    presenter_.heading("5. A hung server is replaced");
    presenter_.say("The clock freezes. Its process lives on, but answers nothing.");
    presenter_.run_line_as_typed("call clock freeze --timeout 500", exit_status(errc::timeout));
    presenter_.say("Troupe pings it for " + protocol::describe(demo_unresponsive) +
                   " here, and for " + protocol::describe(settings{}.unresponsive) +
                   " by default.");
    const auto clock = next_outcome("pinging clock").server;
    expect(clock.status == server_status::connected, clock);
    presenter_.show(status_line(clock, presenter_.theme()));
    presenter_.run_line_as_typed("call clock now");
  }

  /// Runs on one of the runtime's threads.
  void record(const server_info& server) {
    if (server.status == server_status::connecting || server.status == server_status::reconnecting)
      return;
    context_.loop.post([queue = changes_, change = status_change{server, steady_clock::now()}] {
      queue->push_back(change);
    });
  }

  status_change next_outcome(const char* doing) {
    context_.wait_until([this] { return !changes_->empty(); }, doing).value();
    auto next = std::move(changes_->front());
    changes_->pop_front();
    return next;
  }

  static void expect(bool as_told, const server_info& server) {
    if (!as_told) tour_presenter::stop(status_line(server, {}));
  }

  command_context& context_;
  tour_presenter presenter_;
  /// Shared with the posted jobs, which can outlast a tour that is skipped.
  const std::shared_ptr<std::deque<status_change>> changes_ =
      std::make_shared<std::deque<status_change>>();
  subscription watch_;
};

}  // namespace

result<void> run_tour(command_context& current) {
  return run_tour_steps(current, [&] { demo_tour{current}.run(); });
}

std::string shell_suggestions(const style& theme) {
  static constexpr std::array<std::pair<const char*, const char*>, 4> ideas{{
      {"status", "see how the servers are doing"},
      {"reconnect flaky", "bring a suspended server back"},
      {"call clock countdown seconds=10", "watch its progress, or press Ctrl-C"},
      {"help", "list the commands"},
  }};
  auto out = '\n' + theme.bold("Your turn.") + " Tab completes, and Ctrl-D leaves. Try:\n";
  for (const auto& [line, purpose] : ideas)
    out += "  " + theme.cyan(pad(line, 34)) + purpose + '\n';
  return out + '\n';
}

}  // namespace troupe::cli
