#pragma once

#include <functional>

#include <troupe/config.hpp>

namespace troupe::configuration {

enum class missing_files : bool { refuse, accept };

/// Loads a configuration that replaces `previous`, and guards against a file that is being
/// rewritten. An empty file counts as broken. Another host's broken file keeps its servers, and any
/// other fails with `config`. A file that has gone fails with `unreachable`, if it is refused.
result<config> load_again(const std::function<result<config>()>& load, const config& previous,
                          missing_files missing);

}  // namespace troupe::configuration
