#pragma once

#include <caf/actor_system_config.hpp>

namespace troupe::actors {

/// CAF's `add_message_type` also adds a vector and a stream of `T`, at thrice the compile time.
template <class T>
void add_type(caf::actor_system_config& system_config, const char* name) {
  const auto make = [] { return caf::make_type_erased_value<T>(); };
  system_config.type_names_by_rtti.emplace(typeid(T), name);
  system_config.value_factories_by_name.emplace(name, make);
  system_config.value_factories_by_rtti.emplace(typeid(T), make);
}

}  // namespace troupe::actors
