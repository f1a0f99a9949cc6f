#include "top/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "base/text.h"
#include "explanation/command.h"
#include "top/headlines.h"
#include "top/poller.h"

namespace llc {
namespace {

constexpr int kKeyWaitMilliseconds = 100;
constexpr Duration kWaitBeforeNotice = std::chrono::seconds(3);
constexpr int kEscape = 27;
// The trend gets the columns that the figures and a name of usual length leave.
constexpr int kWidthBesideTrend = 70;
constexpr int kMinTrendColumns = 5;
constexpr int kMaxTrendColumns = 15;
constexpr double kPoorRatio = 0.5;
constexpr short kRed = 1;
constexpr short kYellow = 2;
constexpr short kGreen = 3;

constexpr const char* kHelp = R"(Keys
  up, down, j, k   move; Page Up and Page Down move further
  enter, right     explain the selected incident, or show a workload's processes
  e                explain the selected workload
  esc, left        go back to all cgroups
  p                show all processes
  c                show who uses each cache
  s                sort by misses, references, hit ratio or name
  w                use the next window
  /                filter by name
  ?, h             show this help
  q                quit

The sentences at the top are the open incidents, the dearest first. Move up
to select one. "18% slower" means that it loses 18% of its CPU time, against
its own calm times. Without instructions and cycles, that cost is unknown.
HIT% is the hit ratio, and +/- is its 95% margin in points.
IPC is instructions per cycle. A dash stands for a figure that is not known.
SHARE% is a workload's share of all the misses in one cache.
The command below the list shows which functions of that workload miss.

Press any key to go back.)";

class Screen {
  using List = TopView::List;

 public:
  Screen(const DaemonAccess& daemon, TopView view)
      : daemon_(daemon),
        view_(std::move(view)),
        snapshots_([daemon] { return fetch_remote(daemon); }) {
    const char* no_color = std::getenv("NO_COLOR");
    colors_ = has_colors() && (no_color == nullptr || *no_color == '\0');
    if (colors_) {
      start_color();
      use_default_colors();
      init_pair(kRed, COLOR_RED, -1);
      init_pair(kYellow, COLOR_YELLOW, -1);
      init_pair(kGreen, COLOR_GREEN, -1);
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
      } else if (helping_) {
        helping_ = key == ERR || key == KEY_RESIZE;
      } else if (explaining_) {
        press_in_explanation(key);
      } else {
        press(key);
      }
      if (!fetched() && key == ERR) continue;
      if (helping_) {
        draw_help();
      } else if (explaining_) {
        draw_explanation();
      } else {
        draw();
      }
    }
  }

 private:
  // Returns true when something new has arrived.
  bool fetched() {
    if (explaining_) {
      const auto text = explaining_->poll();
      if (text) explanation_ = *text ? **text : text->error().text();
      return text.has_value();
    }
    auto remote = snapshots_.poll();
    if (!remote && remote_.host && snapshots_.waited() > kWaitBeforeNotice) {
      remote = Remote{"waiting", {"The daemon is slow to answer, so the figures are out of date."}};
    }
    if (remote)
      remote_ = *remote ? std::move(**remote) : Remote{"retrying", {remote->error().message}};
    return remote.has_value();
  }

  void explain(const std::string& cgroup) {
    explaining_.emplace([daemon = daemon_, cgroup] { return fetch_explanation(daemon, cgroup); });
    explanation_ = "Watching the workload for a second...";
    lines_scrolled_ = 0;
  }

  void press_in_explanation(int key) {
    if (key == KEY_DOWN || key == 'j') ++lines_scrolled_;
    if (key == KEY_UP || key == 'k') --lines_scrolled_;
    if (key == kEscape || key == KEY_LEFT) explaining_.reset();
  }

  // The incidents that fit the screen come before the table's rows.
  std::vector<Remote::Headline> headlines() const {
    return fit_headlines(remote_.headlines, COLS, LINES * 3 / 8);  // The table must keep room.
  }

  // Returns false if the step is one within the table.
  bool step_among_incidents(long by, bool is_at_first_row) {
    std::vector<std::string> victims;
    for (const Remote::Headline& line : headlines()) {
      const bool is_new = victims.empty() || victims.back() != line.cgroup;
      if (!line.cgroup.empty() && is_new) victims.push_back(line.cgroup);
    }
    const long at = std::ranges::find(victims, selected_victim_) - victims.begin();
    const bool is_in_table = at == std::ssize(victims);
    if (is_in_table && (by > 0 || !is_at_first_row || victims.empty())) return false;
    const long next = std::max(at + by, 0L);
    selected_victim_ = next < std::ssize(victims) ? victims[next] : "";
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
    const auto show = [&](List list, std::optional<std::string> cgroup) {
      view_.list = list;
      view_.cgroup = std::move(cgroup);
      view_.filter.clear();
      selected_.reset();
      selected_victim_.clear();
    };
    const auto step = [&](long by) {
      if (!step_among_incidents(by, cursor(rows) == 0) && !rows.empty()) {
        selected_ = id_of(*rows[std::clamp(cursor(rows) + by, 0L, std::ssize(rows) - 1)]);
      }
    };
    if (key == KEY_DOWN || key == 'j') step(1);
    if (key == KEY_UP || key == 'k') step(-1);
    if (key == KEY_NPAGE) step(LINES / 2);
    if (key == KEY_PPAGE) step(-LINES / 2);
    const bool opens = key == '\n' || key == KEY_RIGHT;
    if (!selected_victim_.empty()) {
      if (opens || key == 'e') explain(selected_victim_);
    } else if (!rows.empty()) {
      const std::string cgroup = rows[cursor(rows)]->cgroup;
      if (key == 'e' && cgroup != kOther) explain(cgroup);
      if (opens && view_.list != List::processes) show(List::processes, cgroup);
    }
    if (key == kEscape || key == KEY_LEFT) show(List::cgroups, {});
    const auto toggle = [&](List list) { show(view_.list == list ? List::cgroups : list, {}); };
    if (key == 'p') toggle(List::processes);
    if (key == 'c') toggle(List::caches);
    if (key == '?' || key == 'h') helping_ = true;
    if (key == 's') view_.sort = static_cast<TopView::Sort>((static_cast<int>(view_.sort) + 1) % 4);
    if (key == 'w') ++view_.window;
    if (key == '/') typing_ = true;
  }

  static std::string id_of(const Remote::Row& row) {
    return fmt::format("{} {} {}\n{}", row.cache_id.value_or(0), row.pid, row.cgroup,
                       row.pid.empty() ? "" : row.name);
  }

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

  void draw_help() const {
    int y = 0;
    for (const std::string_view line : split(kHelp, '\n')) put(y, std::string(line));
    wrefresh(stdscr);
  }

  // A long command wraps here, where put() would cut it off.
  void draw_explanation() {
    const auto lines = split(explanation_, '\n');
    lines_scrolled_ = std::clamp(lines_scrolled_, 0L, std::ssize(lines) - 1);
    werase(stdscr);
    for (const std::string_view line : std::span(lines).subspan(lines_scrolled_)) {
      waddstr(stdscr, (std::string(line) + "\n").c_str());
    }
    int y = LINES - 1;
    put(y, "q quit  esc back  up, down scroll", A_REVERSE);
    wrefresh(stdscr);
  }

  void draw_headlines(int& y) {
    using enum Remote::Headline::Tone;
    const std::vector<Remote::Headline> lines = headlines();
    if (std::ranges::count(lines, selected_victim_, &Remote::Headline::cgroup) == 0) {
      selected_victim_.clear();
    }
    for (const auto& [text, tone, cgroup] : lines) {
      const attr_t selection = !cgroup.empty() && cgroup == selected_victim_ ? A_REVERSE : A_NORMAL;
      if (tone == bad) {
        put(y, text, A_BOLD | selection, kRed);
      } else {
        put(y, text, selection, tone == good ? kGreen : short{0});
      }
    }
  }

  void draw() {
    const int spare = std::min(COLS - kWidthBesideTrend, kMaxTrendColumns);
    view_.trend_columns = spare >= kMinTrendColumns ? spare : 0;
    int y = 0;
    put(y, "llc-exporter at " + daemon_.url.address.text() + ": " + remote_.summary, A_BOLD);
    draw_headlines(y);
    for (const std::string& problem : remote_.problems) {
      put(y, problem, A_NORMAL, remote_.host ? kYellow : kRed);
    }
    put(y, "");
    if (remote_.host) {
      put(y, view_.title(remote_), A_BOLD);
      put(y, view_.header(remote_), A_UNDERLINE);
      if (view_.list != List::caches) put(y, view_.host_line(remote_), A_BOLD);
    }
    const auto rows = view_.rows(remote_);
    const long at = cursor(rows);
    for (long i = std::max(at - (LINES - 3 - y), 0L); i < std::ssize(rows) && y < LINES - 2; ++i) {
      const auto ratio = view_.ratio(*rows[i]);
      put(y, view_.line(remote_, *rows[i]),
          i == at && selected_victim_.empty() ? A_REVERSE : A_NORMAL,
          ratio && ratio->value < kPoorRatio ? kRed : short{0});
    }
    const bool lacks_series = view_.cgroup && rows.empty() && remote_.host;
    put(y, lacks_series
               ? "No process in this cgroup is tracked individually. Raise limits.processes."
               : "");
    // A command that is cut off must not be pasted, so one that does not fit is left out.
    const std::string command = rows.empty() ? "" : profile_hint(remote_, *rows[at]);
    y = LINES - 2;
    if (!command.empty() && std::ssize(command) < COLS) put(y, command, A_DIM);
    y = LINES - 1;
    put(y,
        typing_ ? "filter: " + printable(view_.filter)
                : "q quit  ? help  enter open  e explain  p processes  c caches  s sort  / filter",
        A_REVERSE);
    wrefresh(stdscr);
  }

  DaemonAccess daemon_;
  TopView view_;
  Remote remote_{"connecting"};
  Poller<Remote> snapshots_;
  std::optional<Poller<std::string>> explaining_;
  std::string explanation_;
  long lines_scrolled_ = 0;
  std::optional<std::string> selected_;
  std::string selected_victim_;  // If it is not empty, an incident is selected and no row is.
  bool typing_ = false;
  bool helping_ = false;
  bool colors_ = false;
};

}  // namespace

Result<> show_top(const DaemonAccess& daemon, TopView view) {
  if (newterm(nullptr, stdout, stdin) == nullptr) {
    return fail("this terminal's type is unknown", "Set TERM, or use --once");
  }
  Screen(daemon, std::move(view)).run();
  endwin();
  return {};
}

}  // namespace llc
