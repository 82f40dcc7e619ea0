#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tests/simulation/site.hpp"
#include "transports/connection.hpp"

namespace troupe::simulation {

/// One run of a server, with its two pipes. Unlike `test::fake_server` it can outlive its
/// connection, and reading, answering and delivering are separate events. `process.cpp` has the
/// pipes, and `process_requests.cpp` what it makes of each request.
///
/// Its tools are `read`, the idempotent `put`, `write`, and `unlock`, which adds a tool.
class process : public std::enable_shared_from_this<process> {
 public:
  /// `actor` is the id of the server actor that has launched it.
  process(surroundings& around, site& home, std::uint64_t actor,
          transports::connection_handlers handlers);

  std::unique_ptr<transports::connection> connect();

  bool is_connected() const { return connected_; }
  bool is_running() const { return running_; }
  /// Whether nothing can come of it any more.
  bool is_gone() const { return !connected_ && !can_step(); }
  const std::string& label() const { return label_; }

  bool can_step() const { return can_read() || can_finish() || !output_.empty(); }
  /// Reads one message, finishes one request or delivers some output.
  void step();
  /// Nothing is left to do without time passing.
  void on_rest();

  void crash();
  void set_hung(bool hung) { hung_ = hung; }
  /// Adds or removes a tool outside any call.
  void change_tools();

 private:
  class near_end;

  struct input {
    std::string text;
    protocol::request_id id;
  };

  struct output {
    std::vector<protocol::frame> frames;
    /// The call that they end.
    std::optional<std::size_t> answers;
    std::optional<transports::connection_end> end;
  };

  /// A call or, without a number, a tool list.
  struct job {
    protocol::request_id id;
    std::optional<std::size_t> call;
    milliseconds ready_at;
  };

  bool can_read() const { return running_ && !hung_ && !input_.empty(); }
  bool can_finish() const;
  void on_sent(std::string text, protocol::request_id id);
  void on_withdrawn(protocol::request_id id);
  void on_closed();
  void deliver();
  void write(std::string line, std::optional<std::size_t> answers = {});
  void break_stream(protocol::frame::kind what, protocol::request_id id);

  void read(const input& message);
  void begin_call(protocol::request_id id, protocol::json_view params);
  void finish_job();
  void finish_call(const job& done);
  void finish_list(const job& done);
  milliseconds time_when_done();
  std::string add_tool();
  void on_pong(const std::string& tool);
  bool goes_wrong() { return around_.roll.one_in(around_.fault_odds); }

  surroundings& around_;
  site& home_;
  const std::uint64_t actor_;
  const std::size_t number_;
  const std::string label_;
  const milliseconds launched_at_;
  transports::connection_handlers handlers_;

  bool connected_ = true;
  bool running_ = true;
  bool hung_ = false;
  std::deque<input> input_;
  std::deque<output> output_;
  std::vector<job> jobs_;

  protocol::request_id last_request_ = 0;
  std::set<protocol::request_id> withdrawn_;
  /// By the tool that each has added.
  std::map<std::string, protocol::request_id> unlocking_calls_;
  /// Since the last rest.
  std::vector<std::size_t> answers_delivered_;

  // Whether the breaker must count its end.
  bool was_asked_for_tools_ = false;
  bool end_was_delivered_ = false;
  bool is_excused_ = false;
};

}  // namespace troupe::simulation
