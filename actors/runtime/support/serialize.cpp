#include <caf/actor_system_config.hpp>

#include "actors/runtime/messages.hpp"
#include "actors/runtime/support/codec.hpp"

namespace troupe::actors {
namespace {

/// CAF's `add_message_type` also adds a vector and a stream of `T`, at thrice the compile time.
template <class T>
void add_type(caf::actor_system_config& system_config, const char* name) {
  const auto make = [] { return caf::make_type_erased_value<T>(); };
  system_config.type_names_by_rtti.emplace(typeid(T), name);
  system_config.value_factories_by_name.emplace(name, make);
  system_config.value_factories_by_rtti.emplace(typeid(T), make);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
void add_message_types(caf::actor_system_config& system_config) {
#define TROUPE_ADD_TYPE(type) add_type<type>(system_config, "troupe::" #type);
  TROUPE_RUNTIME_MESSAGES(TROUPE_ADD_TYPE)
}

}  // namespace troupe::actors

namespace caf {

#define TROUPE_DEFINE_INSPECT(type)                                  \
  error inspect(serializer& sink, troupe::actors::type& value) {     \
    return troupe::actors::save(sink, value);                        \
  }                                                                  \
  error inspect(deserializer& source, troupe::actors::type& value) { \
    return troupe::actors::load(source, value);                      \
  }
TROUPE_RUNTIME_MESSAGES(TROUPE_DEFINE_INSPECT)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace caf
