#include "services/web/terminal/terminal_session.hpp"

#include <unistd.h>

#include <array>

#include "transports/os/processes.hpp"
#include "transports/process/find_keeper.hpp"

namespace troupe::web {
namespace {

using std::chrono::steady_clock;

constexpr std::size_t history_bytes = std::size_t{2} << 20;
/// How far the program may be ahead of its pages. Ctrl-C shows once that much has been drawn.
constexpr std::size_t window_bytes = std::size_t{512} << 10;
/// After reading this much, the terminal gives the other descriptors a turn.
constexpr std::size_t output_bytes_per_turn = std::size_t{128} << 10;
constexpr std::size_t most_input_bytes = std::size_t{4} << 20;
/// A page that has not asked for this long no longer holds the program up.
constexpr std::chrono::seconds reader_timeout{2};
/// A flood goes to the pages in batches: this often, or as soon as half the window is full.
constexpr milliseconds batch_interval{4};
constexpr milliseconds hang_up_grace{500};
/// A key or its echo is at most this long, and the echo usually takes at most this time.
constexpr std::size_t most_echo_bytes = 32;
constexpr std::chrono::microseconds echo_time{400};

}  // namespace

terminal_session::terminal_session(transports::reactor& io, description described,
                                   transports::terminal_size size)
    : about(std::move(described)),
      io_(io),
      size_(size),
      history_(history_bytes),
      batch_(io),
      pause_(io),
      redraw_(io) {}

void terminal_session::start(const protocol::launch& program,
                             std::function<void(bool succeeded)> on_end) {
  transports::child_spec child{program, hang_up_grace};
  child.terminal = size_;
  child.environment["TERM"] = "xterm-256color";
  child.environment["COLORTERM"] = "truecolor";
  for (const auto* name : {"COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM"})
    child.environment.erase(name);
  const auto weak = weak_from_this();
  const auto on_exit = [weak, on_end = std::move(on_end)](const transports::connection_end& how) {
    const auto self = weak.lock();
    if (!self || !self->end_cause_.empty()) return;
    // A job in the background may go on printing.
    const auto most = self->history_.end() + window_bytes;
    while (self->history_.end() < most && self->read_some()) {
    }
    self->end_cause_ = how.cause;
    self->close();
    on_end(how.process == transports::process_end::succeeded);
  };
  const auto on_forked = [weak](pid_t started) {
    if (const auto self = weak.lock()) self->program_ = started;
  };
  auto [keeper, pipes] = transports::keeper_process::start(io_, transports::find_keeper(), child,
                                                           {on_exit, [] {}, on_forked});
  keeper_ = keeper;
  if (!end_cause_.empty()) return;
  master_.open(io_, std::move(pipes.output));
  await_output();
}

void terminal_session::close() {
  if (end_cause_.empty()) end_cause_ = "was closed";
  master_.close();
  batch_.cancel();
  pause_.cancel();
  redraw_.cancel();
  if (const auto keeper = keeper_.lock()) keeper->stop();
  answer_readers();
}

std::string terminal_session::foreground_job() const {
  const auto group = tcgetpgrp(master_.get());
  return group > 0 && group != program_ ? transports::name_of_process(group) : "";
}

void terminal_session::await_output() {
  master_.when(transports::watched_fd::event::readable, [this] { take_output(); });
}

/// Whether there was any output. Once no process has the terminal open, there is never any more.
bool terminal_session::read_some() {
  std::array<char, 16384> buffer;
  const auto count = ::read(master_.get(), buffer.data(), buffer.size());
  if (count > 0) history_.append({buffer.data(), static_cast<std::size_t>(count)});
  return count > 0;
}

bool terminal_session::is_ahead_of_pages() const {
  return history_.end() - acknowledged_ >= window_bytes &&
         steady_clock::now() < last_read_ + reader_timeout;
}

void terminal_session::take_output() {
  is_paused_ = false;
  if (!master_) return;
  const auto before = history_.end();
  bool has_more = true;
  while (has_more && history_.end() - before < output_bytes_per_turn && !is_ahead_of_pages()) {
    has_more = read_some();
    // An echo goes out at once: a read that finds nothing first waits for the kernel's worker.
    if (has_more && history_.end() - before <= most_echo_bytes) {
      answer_readers_soon();
      return await_output();
    }
  }
  const bool is_hung_up = !has_more && errno != EAGAIN;
  if (history_.end() != before) answer_readers_soon();
  if (!has_more && !is_hung_up) return await_output();
  if (has_more && !is_ahead_of_pages())
    return io_.post_after_io([self = shared_from_this()] { self->take_output(); });
  // A program may open its terminal again, and waiting on one that is hung up would spin.
  is_paused_ = true;
  pause_.set_in(reader_timeout, [this] { take_output(); });
}

void terminal_session::read(const request_ptr& asked) {
  const bool has_position = !(*asked)["after"].empty();
  const auto after = asked->number("after");
  last_read_ = steady_clock::now();
  acknowledged_ =
      std::max(acknowledged_, has_position ? std::min(after, history_.end()) : history_.end());
  if (has_position && after <= history_.end() && end_cause_.empty()) {
    std::erase_if(readers_, [](const request_ptr& each) { return !each->is_open(); });
    readers_.push_back(asked);
    if (after < history_.end()) answer_readers_soon();
  } else {
    answer(*asked);
  }
  if (!is_paused_ || is_ahead_of_pages()) return;
  pause_.cancel();
  take_output();
}

void terminal_session::answer(page_request& asked) {
  auto [bytes, end, starts_over] =
      history_.read(asked["after"].empty() ? std::nullopt : std::optional{asked.number("after")});
  if (starts_over && history_.has_lost_screen()) ask_for_redraw();
  asked.reply(protocol::object_writer{}
                  .count("end", end)
                  .boolean("startsOver", starts_over)
                  .count("columns", size_.columns)
                  .count("rows", size_.rows)
                  .string("ended", end_cause_)
                  .str(),
              std::move(bytes));
}

void terminal_session::answer_readers_soon() {
  const auto due = last_answer_ + batch_interval;
  if (steady_clock::now() >= due || history_.end() - acknowledged_ >= window_bytes / 2)
    answer_readers();
  else
    batch_.set(due, [this] { answer_readers(); });
}

void terminal_session::answer_readers() {
  batch_.cancel();
  if (!readers_.empty()) last_answer_ = last_read_ = steady_clock::now();
  for (const auto& asked : std::exchange(readers_, {})) answer(*asked);
}

void terminal_session::interrupt_readers() {
  for (const auto& asked : std::exchange(readers_, {}))
    asked->fail({errc::unreachable, "the terminal is no longer shared"});
}

/// A full-screen program draws everything again when its size changes.
void terminal_session::ask_for_redraw() {
  constexpr milliseconds pause{100};
  if (!master_) return;
  transports::resize_terminal(master_.get(),
                              {size_.columns, static_cast<std::uint16_t>(size_.rows - 1)});
  redraw_.set_in(pause, [this] { transports::resize_terminal(master_.get(), size_); });
}

void terminal_session::resize(transports::terminal_size size) {
  if (!master_ || std::exchange(size_, size) == size) return;
  transports::resize_terminal(master_.get(), size);
  answer_readers();
}

result<void> terminal_session::write(std::string_view bytes) {
  if (!master_) return error{errc::usage, "the terminal's program " + end_cause_};
  // Ctrl-C must not wait behind a paste that the program does not read.
  const bool was_waiting = !input_.empty();
  if (bytes == "\x03") input_.clear();
  if (input_.size() + bytes.size() > most_input_bytes)
    return error{errc::limit, "at most 4 MiB of input can wait for the terminal's program"};
  input_.append(bytes);
  if (!was_waiting) flush_input();
  if (bytes.size() <= most_echo_bytes)
    poll_for_echo(history_.end(), transports::brief_poll{echo_time});
  return {};
}

/// Keeps the reactor awake, which then finds the output as usual.
void terminal_session::poll_for_echo(std::uint64_t before, transports::brief_poll poll) {
  io_.post_after_io([self = shared_from_this(), before, poll] {
    if (self->history_.end() == before && poll.yield()) self->poll_for_echo(before, poll);
  });
}

void terminal_session::flush_input() {
  const auto count = ::write(master_.get(), input_.data(), input_.size());
  if (count < 0 && errno != EAGAIN) input_.clear();
  if (count > 0) input_.erase(0, static_cast<std::size_t>(count));
  if (!input_.empty())
    master_.when(transports::watched_fd::event::writable, [this] { flush_input(); });
}

}  // namespace troupe::web
