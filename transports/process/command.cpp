#include "transports/process/command.hpp"

#include <array>
#include <cerrno>
#include <stdexcept>
#include <utility>

#include "protocol/text/text.hpp"
#include "transports/process/keeper_process.hpp"

namespace troupe::transports {
namespace {

/// One run of a command, which collects its output. It lives on the reactor's thread until its
/// processes are gone.
class running_command : public std::enable_shared_from_this<running_command> {
 public:
  running_command(std::size_t max_bytes, command_handlers handlers)
      : max_bytes_(max_bytes), handlers_(std::move(handlers)) {}

  void start(reactor& io, const std::string& keeper, const protocol::launch& program) {
    child_spec child{program, std::chrono::milliseconds{200}};
    // One such daemon is the gpg-agent that `pass` starts, which remembers the passphrase.
    child.spares_daemons = true;
    const auto self = shared_from_this();
    try {
      auto [process, pipes] = keeper_process::start(
          io, keeper, child,
          {[self](const connection_end& how) { self->on_exit(how); }, [self] { self->on_gone(); }});
      process_ = process;
      if (!handlers_.on_done) return;
      output_.open(io, std::move(pipes.output));
      errors_.open(io, std::move(pipes.errors));
    } catch (const std::runtime_error& failure) {
      finish(error{errc::config, std::string{"could not be started: "} + failure.what()});
      if (process_.expired()) on_gone();
      return;
    }
    follow(output_);
    follow(errors_);
  }

  void stop() {
    handlers_.on_done = nullptr;
    // The process is stopped before its pipes close, or a death by SIGPIPE could pass for its own
    // exit.
    if (const auto process = process_.lock()) process->stop();
    output_.close();
    errors_.close();
  }

 private:
  void follow(watched_fd& pipe) {
    pipe.when(watched_fd::event::readable, [self = shared_from_this(), &pipe] {
      self->read_from(pipe);
      if (pipe) self->follow(pipe);
    });
  }

  /// Returns whether there was anything.
  bool read_from(watched_fd& pipe) {
    std::array<char, 16384> buffer{};
    const auto size = read(pipe.get(), buffer.data(), buffer.size());
    if (size == 0 || (size < 0 && errno != EAGAIN)) pipe.close();
    if (size > 0 && &pipe == &output_) printed_.append(buffer.data(), size);
    if (printed_.size() > max_bytes_)
      finish(error{errc::limit,
                   "printed more than the limit of " + protocol::describe_bytes(max_bytes_)});
    return size > 0;
  }

  void on_exit(const connection_end& how) {
    while (output_ && read_from(output_)) {
    }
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

  void on_gone() {
    stop();
    if (const auto notify = std::exchange(handlers_.on_gone, nullptr)) notify();
  }

  const std::size_t max_bytes_;
  command_handlers handlers_;
  std::weak_ptr<keeper_process> process_;
  watched_fd output_;
  watched_fd errors_;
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
