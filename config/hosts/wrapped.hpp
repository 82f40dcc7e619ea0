#pragma once

#include <cstddef>

#include <troupe/config.hpp>

/// Entries that run Troupe itself.
namespace troupe::configuration {

/// How many arguments stand before the command in `troupe attach NAME -- COMMAND...`.
constexpr std::size_t wrapper_words = 3;

/// Whether the entry has just that form.
bool is_wrapped(const server_config& entry);

/// Makes such an entry the server that it wraps.
void unwrap(server_config& entry);

/// Whether the entry offers the servers of Troupe's own configuration, as `troupe attach` does.
bool offers_troupe(const server_config& entry);

}  // namespace troupe::configuration
