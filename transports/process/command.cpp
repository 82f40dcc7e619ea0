#include "transports/process/command.hpp"

#include <utility>

#include "protocol/text/text.hpp"
#include "transports/process/piped_child.hpp"

namespace troupe::transports {
namespace {

/// One run of a command, which collects its output. It lives on the reactor's thread until its
/// processes are gone.
class running_command : public std::enable_shared_from_this<running_command> {
 public:
  running_command(std::size_t max_bytes, command_handlers handlers)
      : max_bytes_(max_bytes), handlers_(std::move(handlers)) {}

  void start(reactor& io, const std::string& keeper, const protocol::launch& program) {
    child_spec spec{program, std::chrono::milliseconds{200}};
    // One such daemon is the gpg-agent that `pass` starts, which remembers the passphrase.
    spec.spares_daemons = true;
    const auto self = shared_from_this();
    const auto child = std::make_shared<piped_child>(
        piped_child::handlers{.on_output = [self](std::string_view bytes) { self->collect(bytes); },
                              .on_exit = [self](const connection_end& how) { self->on_exit(how); },
                              .on_gone = std::exchange(handlers_.on_gone, nullptr)});
    child_ = child;
    child->start(io, keeper, spec);
    child->end_input();
  }

  void stop() {
    handlers_.on_done = nullptr;
    if (const auto child = child_.lock()) child->stop();
  }

 private:
  void collect(std::string_view bytes) {
    if (printed_.append(bytes).size() > max_bytes_)
      finish(error{errc::limit,
                   "printed more than the limit of " + protocol::describe_bytes(max_bytes_)});
  }

  void on_exit(const connection_end& how) {
    if (how.process == process_end::succeeded)
      finish(std::move(printed_));
    else
      finish(error{errc::config, how.cause});
  }

  void finish(result<std::string> outcome) {
    const auto on_done = std::move(handlers_.on_done);
    stop();
    if (on_done) on_done(std::move(outcome));
  }

  const std::size_t max_bytes_;
  command_handlers handlers_;
  std::weak_ptr<piped_child> child_;
  std::string printed_;
};

}  // namespace

std::shared_ptr<void> run_command(reactor& io, std::string keeper, protocol::launch program,
                                  std::size_t max_bytes, command_handlers handlers) {
  const auto run = std::make_shared<running_command>(max_bytes, std::move(handlers));
  io.post([run, &io, keeper = std::move(keeper), program = std::move(program)] {
    run->start(io, keeper, program);
  });
  return {run.get(), [run, &io](void*) { io.post([run] { run->stop(); }); }};
}

}  // namespace troupe::transports
