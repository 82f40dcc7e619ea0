#include "actors/caf/codec.hpp"

#include <caf/deserializer.hpp>
#include <caf/serializer.hpp>

#include "protocol/json/view.hpp"

namespace troupe::actors::codec {
namespace {

template <class T>
void write_native(caf::serializer& sink, const T& value, caf::error& failure) {
  if (!failure) failure = sink(const_cast<T&>(value));
}

template <class T>
void read_native(caf::deserializer& source, T& value, caf::error& failure) {
  if (!failure) failure = source(value);
  if (failure) value = {};
}

}  // namespace

void writer::put(std::uint8_t value) {
  write_native(sink_, value, failure);
}

void writer::put(std::uint64_t value) {
  write_native(sink_, value, failure);
}

void writer::put(double value) {
  write_native(sink_, value, failure);
}

void writer::put(const std::string& value) {
  write_native(sink_, value, failure);
}

void writer::put(const json_text& value) {
  put(std::string{value.text()});
}

void writer::put(const caf::strong_actor_ptr& value) {
  if (auto* directory = dynamic_cast<actor_id_map*>(sink_.context()))
    return put(directory->number_of(value));
  write_native(sink_, value, failure);
}

void reader::fill(std::uint8_t& value) {
  read_native(source_, value, failure);
}

void reader::fill(std::uint64_t& value) {
  read_native(source_, value, failure);
}

void reader::fill(double& value) {
  read_native(source_, value, failure);
}

void reader::fill(std::string& value) {
  read_native(source_, value, failure);
}

void reader::fill(json_text& value) {
  // Only Troupe's own processes send JSON here, and they have checked the text.
  auto text = take<std::string>();
  value = text.empty() ? json_text{} : protocol::unchecked_json(std::move(text));
}

void reader::fill(caf::strong_actor_ptr& value) {
  if (auto* directory = dynamic_cast<actor_id_map*>(source_.context()))
    value = directory->actor_of(take<std::int64_t>());
  else
    read_native(source_, value, failure);
}

}  // namespace troupe::actors::codec
