#pragma once

#include <cstddef>
#include <string_view>

namespace troupe::relay {

/// Only those members that cannot throw may be used, since there is no C++ runtime.
using text = std::string_view;

/// Says why on stderr, and ends the process.
[[noreturn]] void die(text why, int status = 1);

/// Bytes that grow at the end and are used up from the front. Ends the process if memory runs out.
class buffer {
 public:
  buffer() = default;
  ~buffer();
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  text view() const { return {bytes_ + begin_, end_ - begin_}; }
  std::size_t size() const { return end_ - begin_; }
  bool empty() const { return end_ == begin_; }

  buffer& operator<<(text more);
  buffer& operator<<(unsigned long number);

  /// Room for `size` more bytes, of which `grow` keeps some.
  char* room(std::size_t size);
  void grow(std::size_t size) { end_ += size; }

  /// The first line without its line break. False if it is not yet whole.
  bool first_line(text& line);

  /// The memory of a large message is given back once it is used up.
  void drop(std::size_t size);
  void clear() { drop(size()); }

 private:
  char* bytes_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  /// So many bytes from the front are known to hold no line break.
  std::size_t searched_ = 0;
};

/// Texts by key, oldest first. Answers mostly come in order, so a search ends early.
class table {
 public:
  struct row {
    text key;
    text value;
    row* next;
  };

  table() = default;
  ~table() { clear(); }
  table(const table&) = delete;
  table& operator=(const table&) = delete;

  const row* first() const { return first_; }
  const row* find(text key) const;
  bool empty() const { return first_ == nullptr; }

  void add(text key, text value = {});
  /// Removes the oldest row of that key, and returns whether there was one.
  bool remove(text key);
  void clear();

 private:
  row* first_ = nullptr;
  row** end_ = &first_;
};

}  // namespace troupe::relay
