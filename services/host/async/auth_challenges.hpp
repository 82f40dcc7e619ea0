#pragma once

#include <troupe/host_options.hpp>

namespace troupe::services {

/// Lets an auth challenge travel as a question, whose `params` are the challenge as a JSON string.
question_handler as_question_handler(decltype(host_options::on_auth_challenge) handler);

}  // namespace troupe::services
