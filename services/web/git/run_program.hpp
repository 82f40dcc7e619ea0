#pragma once

#include <string>

#include "services/web/page_request.hpp"
#include "transports/process/child_spec.hpp"

namespace troupe::web {

struct program_outcome {
  bool has_succeeded = false;
  /// Such as `exited with status 1`.
  std::string cause;
  std::string output;
  std::string errors;
};

/// Runs a program under the keeper and waits for it, so it is for the pool. The program is stopped
/// when the request is cancelled, after ten minutes, or once it has printed 64 MiB. Those three
/// throw `bad_result`.
program_outcome run_program(web_context& web, const request_ptr& asked,
                            transports::child_spec child, std::string input,
                            page_request::cancellation when);

}  // namespace troupe::web
