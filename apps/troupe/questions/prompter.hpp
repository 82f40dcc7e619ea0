#pragma once

#include <deque>
#include <string>

#include <troupe/host_options.hpp>

#include "apps/troupe/terminal/console.hpp"

namespace troupe::cli {

/// Puts questions to the person at the terminal, one at a time. For the main thread only.
class question_prompter {
 public:
  question_prompter(event_loop& loop, console& screen) : loop_(loop), screen_(screen) {}

  /// For `host_options::on_elicit`. Queues each question through the loop; while 64 are waiting,
  /// more are refused.
  question_handler handler();

  /// While set, a question that arrives is mentioned, because nobody is about to ask it.
  void announce_arrivals(bool on) { announcing_ = on; }

  /// Asks the oldest question, and returns whether there was one. A signal leaves it waiting.
  bool ask_next();

  /// Answers every waiting question with `cancel`.
  void cancel_all();

  /// Asks something of Troupe's own. Anything but yes is no.
  bool confirm(const std::string& text);

 private:
  /// A server's question that has not been shown yet.
  struct waiting_question {
    question asked;
    responder<json_text> respond;
  };

  event_loop& loop_;
  console& screen_;
  std::deque<waiting_question> waiting_;
  bool announcing_ = false;
};

}  // namespace troupe::cli
