#include "services/web/git/run_program.hpp"

#include <future>

#include "protocol/text/text.hpp"
#include "services/web/web_context.hpp"
#include "transports/process/find_keeper.hpp"
#include "transports/process/piped_child.hpp"

namespace troupe::web {
namespace {

constexpr std::chrono::minutes program_timeout{10};
constexpr std::size_t most_printed_bytes = std::size_t{64} << 20;

/// Collects a program's output on the reactor's thread, for a thread that waits.
class awaited_program : public std::enable_shared_from_this<awaited_program> {
 public:
  awaited_program(web_context& web, std::string name) : web_(web), name_(std::move(name)) {}

  void start(const transports::child_spec& spec, const std::string& input) {
    const auto self = shared_from_this();
    const auto collector = [self](std::string& printed) {
      return [self, &printed](std::string_view bytes) {
        if (printed.append(bytes).size() > most_printed_bytes)
          self->stop(errc::limit,
                     "printed more than " + protocol::describe_bytes(most_printed_bytes));
      };
    };
    const auto on_exit = [self](const transports::connection_end& how) {
      self->outcome_.has_succeeded = how.process == transports::process_end::succeeded;
      self->outcome_.cause = how.cause;
      self->finish(std::move(self->outcome_));
    };
    const auto child = std::make_shared<transports::piped_child>(transports::piped_child::handlers{
        collector(outcome_.output), collector(outcome_.errors), on_exit});
    child_ = child;
    web_.awaited_programs[this] = [self] {
      self->stop(errc::cancelled, "was stopped with the workspace");
    };
    child->start(web_.io, transports::find_keeper(), spec);
    child->write(input);
    child->end_input();
  }

  void stop(errc code, const std::string& why) {
    if (const auto child = child_.lock()) child->stop();
    finish(error{code, name_ + ' ' + why, delivery::may_have_run});
  }

  std::promise<result<program_outcome>> done;

 private:
  void finish(result<program_outcome> outcome) {
    if (!std::exchange(is_done_, true)) done.set_value(std::move(outcome));
    web_.awaited_programs.erase(this);
  }

  web_context& web_;
  const std::string name_;
  std::weak_ptr<transports::piped_child> child_;
  program_outcome outcome_;
  bool is_done_ = false;
};

}  // namespace

program_outcome run_program(web_context& web, const request_ptr& asked,
                            transports::child_spec child, std::string input,
                            page_request::cancellation when) {
  const auto run =
      std::make_shared<awaited_program>(web, child.command.substr(child.command.rfind('/') + 1));
  auto outcome = run->done.get_future();
  if (!web.gate->post(
          [run, child = std::move(child), input = std::move(input)] { run->start(child, input); }))
    refuse(errc::cancelled, "the daemon is stopping");
  asked->when_cancelled([run] { run->stop(errc::cancelled, "was cancelled"); }, when);
  if (outcome.wait_for(program_timeout) == std::future_status::timeout)
    web.gate->post([run] {
      run->stop(errc::timeout, "took more than " + protocol::describe(program_timeout));
    });
  return outcome.get().value();
}

}  // namespace troupe::web
