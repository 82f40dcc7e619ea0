#pragma once

#include <string>

#include <troupe/result.hpp>

#include "protocol/text/text.hpp"

namespace troupe::actors {

/// Runs a step on a pool. Whatever it throws becomes its error, so that nobody is left waiting.
template <class Step>
auto catch_as_error(errc code, const char* doing, Step step) -> decltype(step()) {
  try {
    return step();
  } catch (...) {
    return error{code, std::string{doing} + " failed: " + protocol::current_exception_message()};
  }
}

}  // namespace troupe::actors
