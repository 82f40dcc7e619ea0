#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bench/common/flags.hpp"

namespace troupe::bench {

/// What to call and how often; the same for every benchmark.
struct workload {
  static constexpr std::string_view usage =
      R"(  -n CALLS (10000)   -c IN_FLIGHT (1)   -s PAYLOAD_BYTES (64)
  --warmup CALLS     unmeasured calls first (0)
  --settle           repeat the warm-up until its rate has stopped rising
  --seconds S        stop sending after S, in warm-up and again in the run (10)
  --timeout S        give up on start-up, or on silence, after S (10)
  --blob             call "blob": a small request and a reply of -s bytes
  --min-tools N      wait until N tools are listed (1)
)";

  long calls = 10'000;
  long in_flight = 1;
  long bytes = 64;
  long warmup = 0;
  long min_tools = 1;
  double seconds = 10;
  double timeout = 10;
  bool blob = false;
  bool settle = false;
  /// The stdio server, if there is one.
  std::vector<std::string> command;

  /// Reads `argv`, which may also hold the program's `own` flags. Throws `std::invalid_argument`.
  static workload parse(char** argv, flag_table own);

  /// How the name of the tool to call ends, whatever a gateway puts in front.
  std::string_view tool_suffix() const { return blob ? "blob" : "echo"; }
};

/// Makes each call's arguments, checks each result and keeps the score. An echo payload starts
/// with its call's number, so a reply given to the wrong call is caught.
class tally {
 public:
  explicit tally(const workload& load);

  /// Appends the JSON arguments of call number `call`.
  void append_arguments(long call, std::string& out) const;

  /// Counts `result`, an MCP tool result, as verified or as an error.
  void record(long call, std::string_view result, double seconds);
  void pass(double seconds) { latencies_.push_back(seconds); }
  void fail(std::string_view reason);

  /// Forgets the latencies so far, and keeps the errors.
  void end_warmup() { latencies_.clear(); }

  /// Of verified calls only.
  const std::vector<double>& latencies() const { return latencies_; }
  long errors() const { return errors_; }
  const std::string& first_error() const { return first_error_; }

 private:
  std::string tag(long call) const;

  bool blob_;
  std::string filler_;
  std::vector<double> latencies_;
  long errors_ = 0;
  std::string first_error_;
};

}  // namespace troupe::bench
