#include "apps/relay/buffer.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace troupe::relay {
namespace {

constexpr std::size_t kept_capacity = std::size_t{128} << 10;

void* resized(void* memory, std::size_t size) {
  void* moved = std::realloc(memory, size);
  if (moved == nullptr) die("out of memory");
  return moved;
}

text copied(text source, char* place) {
  if (!source.empty()) std::memcpy(place, source.data(), source.size());
  return {place, source.size()};
}

}  // namespace

void die(text why, int status) {
  std::fprintf(stderr, "error: %.*s\n", static_cast<int>(why.size()), why.data());
  _exit(status);
}

buffer::~buffer() {
  std::free(bytes_);
}

buffer& buffer::operator<<(text more) {
  grow(copied(more, room(more.size())).size());
  return *this;
}

buffer& buffer::operator<<(unsigned long number) {
  constexpr std::size_t most_digits = 24;
  grow(std::snprintf(room(most_digits), most_digits, "%lu", number));
  return *this;
}

char* buffer::room(std::size_t size) {
  if (end_ + size > capacity_ && begin_ > 0) {
    std::memmove(bytes_, bytes_ + begin_, end_ -= begin_);
    begin_ = 0;
  }
  if (end_ + size > capacity_) {
    capacity_ = end_ * 2 + size;
    bytes_ = static_cast<char*>(resized(bytes_, capacity_));
  }
  return bytes_ + end_;
}

bool buffer::first_line(text& line) {
  const auto end = view().find('\n', searched_);
  searched_ = end == text::npos ? size() : end;
  line = {bytes_ + begin_, searched_};
  return end != text::npos;
}

void buffer::drop(std::size_t size) {
  begin_ += size;
  searched_ = 0;
  if (!empty()) return;
  begin_ = end_ = 0;
  if (capacity_ <= kept_capacity) return;
  std::free(bytes_);
  bytes_ = nullptr;
  capacity_ = 0;
}

const table::row* table::find(text key) const {
  const auto* at = first_;
  while (at != nullptr && at->key != key) at = at->next;
  return at;
}

void table::add(text key, text value) {
  auto* added = static_cast<row*>(resized(nullptr, sizeof(row) + key.size() + value.size()));
  char* texts = reinterpret_cast<char*>(added + 1);
  *added = {copied(key, texts), copied(value, texts + key.size()), nullptr};
  *end_ = added;
  end_ = &added->next;
}

bool table::remove(text key) {
  auto** link = &first_;
  while (*link != nullptr && (*link)->key != key) link = &(*link)->next;
  auto* gone = *link;
  if (gone == nullptr) return false;
  *link = gone->next;
  if (gone->next == nullptr) end_ = link;
  std::free(gone);
  return true;
}

void table::clear() {
  while (first_ != nullptr) remove(first_->key);
}

}  // namespace troupe::relay
