#include "cli/top/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <thread>

#include "base/text.h"

namespace llc {
namespace {

constexpr Duration kFetchInterval = std::chrono::seconds(1);
constexpr int kKeyWaitMilliseconds = 100;
constexpr int kEscape = 27;
constexpr int kWidthForTrend = 72;
constexpr double kPoorRatio = 0.5;
constexpr short kRed = 1;
constexpr short kYellow = 2;

class Screen {
 public:
  Screen(DaemonUrl url, TopView view) : url_(std::move(url)), view_(std::move(view)) {
    const char* no_color = std::getenv("NO_COLOR");
    colors_ = has_colors() && (no_color == nullptr || *no_color == '\0');
    if (colors_) {
      start_color();
      use_default_colors();
      init_pair(kRed, COLOR_RED, -1);
      init_pair(kYellow, COLOR_YELLOW, -1);
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(50);
    wtimeout(stdscr, kKeyWaitMilliseconds);
  }

  void run() {
    // After a hang-up every read fails at once, so the loop would spin. isatty() detects that.
    for (int key = 0; isatty(STDIN_FILENO) != 0; key = wgetch(stdscr)) {
      if (typing_) {
        type(key);
      } else if (key == 'q') {
        return;
      } else {
        press(key);
      }
      if (fetched() || key != ERR) draw();
    }
  }

 private:
  // Returns true when a new snapshot has arrived. It is fetched on another thread, so that the keys
  // still work if the daemon hangs.
  bool fetched() {
    if (!answer_.valid() && Clock::now() - asked_ >= kFetchInterval) {
      asked_ = Clock::now();
      std::packaged_task<Result<Remote>()> fetch([url = url_] { return fetch_remote(url); });
      answer_ = fetch.get_future();
      std::thread(std::move(fetch)).detach();
    }
    if (!answer_.valid() || answer_.wait_for(Duration{}) != std::future_status::ready) return false;
    auto remote = answer_.get();
    remote_ = remote ? std::move(*remote) : Remote{"retrying", {remote.error().message}};
    return true;
  }

  void type(int key) {
    if (key == kEscape) view_.filter.clear();
    if (key == kEscape || key == '\n') {
      typing_ = false;
    } else if (key == KEY_BACKSPACE || key == 127) {
      if (!view_.filter.empty()) view_.filter.pop_back();
    } else if (key >= ' ' && key <= 0xff) {
      view_.filter += static_cast<char>(key);
    }
  }

  void press(int key) {
    const auto rows = view_.rows(remote_);
    const auto show = [&](bool processes, std::optional<std::string> cgroup) {
      view_.processes = processes;
      view_.cgroup = std::move(cgroup);
      view_.filter.clear();
      selected_.reset();
    };
    const auto step = [&](long by) {
      if (!rows.empty()) {
        selected_ = id_of(*rows[std::clamp(cursor(rows) + by, 0L, std::ssize(rows) - 1)]);
      }
    };
    if (key == KEY_DOWN || key == 'j') step(1);
    if (key == KEY_UP || key == 'k') step(-1);
    if (key == KEY_NPAGE) step(LINES / 2);
    if (key == KEY_PPAGE) step(-LINES / 2);
    if ((key == '\n' || key == KEY_RIGHT) && !view_.processes && !rows.empty()) {
      show(true, rows[cursor(rows)]->cgroup);
    }
    if (key == kEscape || key == KEY_LEFT) show(false, {});
    if (key == 'p') show(!view_.processes, {});
    if (key == 's') view_.sort = static_cast<TopView::Sort>((static_cast<int>(view_.sort) + 1) % 4);
    if (key == 'w') ++view_.window;
    if (key == '/') typing_ = true;
  }

  static std::string id_of(const Remote::Row& row) { return row.pid + " " + row.cgroup; }

  // Returns the position of the selected row. The selection stays with its row when the order
  // changes.
  long cursor(const std::vector<const Remote::Row*>& rows) const {
    const auto found = std::ranges::find_if(
        rows, [&](const Remote::Row* row) { return id_of(*row) == selected_; });
    return found == rows.end() ? 0 : found - rows.begin();
  }

  // Writes line `y` and advances `y`. Text that wraps past the right edge is erased by the next
  // call.
  void put(int& y, const std::string& text, attr_t style = A_NORMAL, short color = 0) const {
    if (wmove(stdscr, y, 0) == ERR) return;
    wclrtobot(stdscr);
    waddstr(stdscr, text.c_str());
    wmove(stdscr, y++, 0);
    wchgat(stdscr, -1, style, colors_ ? color : short{0}, nullptr);
  }

  void draw() {
    view_.with_trend = COLS >= kWidthForTrend;
    int y = 0;
    put(y, "llc-exporter at " + url_.address.text() + ": " + remote_.summary, A_BOLD);
    for (const std::string& problem : remote_.problems) {
      put(y, problem, A_NORMAL, remote_.host ? kYellow : kRed);
    }
    put(y, "");
    if (remote_.host) {
      put(y, view_.title(remote_), A_BOLD);
      put(y, view_.header(), A_UNDERLINE);
      put(y, view_.host_line(remote_), A_BOLD);
    }
    const auto rows = view_.rows(remote_);
    const long at = cursor(rows);
    for (long i = std::max(at - (LINES - 2 - y), 0L); i < std::ssize(rows) && y < LINES - 1; ++i) {
      const auto ratio = view_.ratio(*rows[i]);
      put(y, view_.line(*rows[i]), i == at ? A_REVERSE : A_NORMAL,
          ratio && ratio->value < kPoorRatio ? kRed : short{0});
    }
    const bool lacks_series = view_.cgroup && rows.empty() && remote_.host;
    put(y, lacks_series
               ? "No process in this cgroup is tracked individually. Raise limits.processes."
               : "");
    y = LINES - 1;
    put(y,
        typing_ ? "filter: " + printable(view_.filter)
                : "q quit  enter open  esc back  p processes  s sort  w window  / filter",
        A_REVERSE);
    wrefresh(stdscr);
  }

  DaemonUrl url_;
  TopView view_;
  Remote remote_{"connecting"};
  std::future<Result<Remote>> answer_;
  Time asked_;
  std::optional<std::string> selected_;
  bool typing_ = false;
  bool colors_ = false;
};

}  // namespace

Result<> show_top(const DaemonUrl& url, TopView view) {
  if (newterm(nullptr, stdout, stdin) == nullptr) {
    return fail("this terminal's type is unknown", "Set TERM, or use --once");
  }
  Screen(url, std::move(view)).run();
  endwin();
  return {};
}

}  // namespace llc
