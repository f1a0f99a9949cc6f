#include "config/config.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <re2/re2.h>

#include "base/files.h"
#include "base/text.h"
#include "config/warnings.h"
#include "support/temp_tree.h"

namespace llc {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Result<Config> load(const std::string& text, Flags flags = {}) {
  const TempTree tree;
  flags.config_file = tree.write("c.yaml", text);
  return load_config(flags);
}

auto fields(const Config& c) {
  return std::tuple(c.web, c.collection, c.model, c.events, c.cgroups, c.incidents, c.resctrl,
                    c.log_level);
}

std::string stored() { return read_file(LLC_SOURCE_DIR "/tests/fixtures/config-0.1.yaml").value(); }

}  // namespace

TEST(Config, TheShippedFileAndAnEmptyOneAreTheDefaults) {
  for (const std::string& text :
       {read_file(LLC_SOURCE_DIR "/config/config.yaml").value(), std::string(),
        std::string("# nothing\n\n"), std::string("---\nlimits:\n")}) {
    EXPECT_TRUE(fields(load(text).value()) == fields(Config{})) << text;
  }
}

TEST(Config, AStoredFileOpensWhole) {
  const Config expected{
      {{ListenAddress{"::1", 9999}}, "/cache/metrics"},
      {Mode::count, {50, 1009}},
      {500ms, {2s, 5min}, {0, 7, 3, 4, 90s, 0}},
      {"generic", "cpu/event=0x2e,umask=0x41/", false, true, true, {{"tlb", "dTLB-load-misses:u"}}},
      {2, {}, {{"^/system\\.slice/"}}, {{"cron"}, {"session-"}}, {{"postgres"}}},
      {},
      {false, 5},
      LogLevel::debug};
  EXPECT_TRUE(fields(load(stored()).value()) == fields(expected));
}

TEST(Config, ReadsTheSameHoweverItWasSaved) {
  std::string crlf = stored();
  RE2::GlobalReplace(&crlf, "\n", "\r\n\r\n");
  std::string utf16 = "\xff\xfe";
  for (const char letter : stored()) utf16 += {letter, '\0'};
  std::string shouted = stored();
  RE2::Replace(&shouted, "mode: count", "Mode: COUNT");
  for (const std::string& text : {crlf, "\xef\xbb\xbf" + stored(), utf16, shouted}) {
    EXPECT_TRUE(fields(load(text).value()) == fields(load(stored()).value()));
  }
}

TEST(Config, ErrorsNameTheLineAndWhatWasExpected) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"mode: count\nlimit: {}", "c.yaml:2: unknown key \"limit\"; expected one of web, mode"},
      {"limits:\n  cgroup: 1", "c.yaml:2: limits: unknown key \"cgroup\""},
      {"mode: count\n\nMODE: count", "c.yaml:3: duplicate key mode; it is already on line 1"},
      {"events:\n extra:\n  a: cycles\n  A: cycles", "c.yaml:4: duplicate key a"},
      {"cgroups:\n  rules:\n  - match: a\n    name: the '90s\n  depth: 2\n  depth: 3\n",
       "c.yaml:6: duplicate key depth; it is already on line 5"},
      {"limits: {<<: 5}", "c.yaml:1: expected keys with values after <<"},
      {"windows: 10s", "c.yaml:1: windows: expected a list, not a single value"},
      {"mode:", "c.yaml:1: mode: expected a single value, not nothing"},
      {"limits: {processes: -1}", "expected a whole number from 0 to 100000"},
      {"events: {operations: 2}", "expected true or false"},
      {"\ninterval: 5", "c.yaml:2: interval: expected"},
      {"interval: 10ms", "expected a duration from 100ms to 1m"},
      {"windows:\n- 1m\n- 2s\ninterval: 5s",
       "c.yaml:3: windows: expected a window no shorter than the interval"},
      {"events:\n  misses: cache-mises",
       "c.yaml:2: events.misses: \"cache-mises\" is not an event"},
      {"events: {extra: {misses: cycles}}", "that no built-in event has"},
      {"cgroups: {keep: ['(']}", "expected a regular expression"},
      {"cgroups:\n rules:\n - match: a\n - match: '('",
       "c.yaml:4: cgroups.rules.match: expected a regular"},
      {"cgroups:\n rules:\n - name: a", "c.yaml:3: cgroups.rules: expected a rule with a pattern"},
      {"cgroups:\n rules:\n - ^/jobs", "c.yaml:3: cgroups.rules: expected a rule with a pattern"},
      {"cgroups:\n rules:\n - match: (a)\n   name: $2",
       "c.yaml:4: cgroups.rules.name: \"$2\" refers to a group"},
      {"cgroups: {rules: [{match: a, name: $x}]}", "$$ for a dollar sign"},
      {"cgroups: {rules: [{match: a, name: other}]}", "expected a name of"},
      {"cgroups: {rules: [{match: a, name: /a}]}", "expected a name of"},
      {"cgroups: {rules: [{match: a, name: ''}]}", "expected a name of"},
      {"cgroups: {rules: [{match: a, nmae: b}]}", "expected one of match, name"},
      {"cgroups:\n keep:\n - {deployment: a}",
       "c.yaml:3: cgroups.keep: unknown key \"deployment\"; expected one of namespace, owner"},
      {"cgroups: {exclude: [{}]}", "expected at least one label"},
      {"cgroups: {include: [{pod: '*'}]}", "cgroups.include.pod: expected a regular expression"},
      {"web: {listen_address: localhost}", "expected HOST:PORT"},
      {"web: {listen_address: ':70000'}", "expected HOST:PORT"},
      {"web: {listen_address: '256.0.0.0:80'}", "expected HOST:PORT"},
      {"web: {listen_address: ':443s'}", "expected HOST:PORT"},
      {"- a", "expected keys with values, not a list"},
      {"mode: count\n---\nmode: sample", "one YAML document"},
      {"sampling:\n\trate: 5\n", "c.yaml:2: illegal map value. Look here or just above for a tab"},
      {"mode:\u00a0count\ninterval: 1s\n", "a no-break space"},
      {"```yaml\nmode: count\n```\n", "c.yaml:1: "},
      {"mode: count\n```\n", "c.yaml:2: "},
      {"limits:\n  programs:\u00a01\n",
       "c.yaml:1: limits: a colon is followed by a no-break space"},
      {"# comment\rmode: count\r", "c.yaml:1: the lines end in carriage returns alone"},
      {"cgroups:\n  exclude:\n    - \"secret\nlimits: {processes: 0}\n",
       "c.yaml:3: a quote is opened"},
      {"# it's\ncgroups:\n  keep:\n  - it's\n  - 'db\r\n\r\n", "c.yaml:5: a quote is opened"},
      {"cgroups:\n  keep:\n  - \"a\n  - \"b\"\n", "c.yaml:3: a quote is opened"},
      {"cgroups:\n  exclude:\n    - 'secret\nlimits: {processes: 0}\n# the users'\n",
       "c.yaml:3: a quote is opened"},
      {"cgroups: {keep: [\u201ea\u201c]}", "c.yaml:1: this value has curly quotes"},
      {"cgroups:\n  keep:\n  - 'it''s\n", "c.yaml:3: a quote is opened"},
      {"cgroups:\n  keep:\n  - 'db\n    more\n", "c.yaml:3: a quote is opened"},
      {"# comment\rmode: count\n", "carriage returns alone"},
      {"web:\n  listen_address: [::]:10047\n", "needs quotes, as '[::]:10047'"},
      {"cgroups:\n  exclude: [*.scope]\n", "a value that needs quotes"},
      {"cgroups:\n  exclude: ['*.scope']\n", "whose wildcard is .*"},
      {"cgroups:\n  exclude:\n  - \u201csecret\u201d\n", "c.yaml:3: this value has curly quotes"},
      {"interval: 10s\nlimits: {retention: 2s}",
       "c.yaml:2: limits: expected a retention no shorter"},
      {"limits: {processes: 100000}", "at most 20000 processes, programs and cgroups"},
      {R"(cgroups: {keep: ['\pL{400}']})", "compiles to at most 256 KiB"},
      {"a: [", "c.yaml:1: "}};
  for (const auto& [text, message] : cases) {
    const auto config = load(text);
    ASSERT_FALSE(config) << text;
    EXPECT_THAT(config.error().message, HasSubstr(message));
  }
}

TEST(Config, TakesQuotedValuesThatAreClosed) {
  for (const char* value : {"'it''s a' # it's", R"("it's a")", R"("it\x27s a")", "|\n    it's a",
                            "'it''s\n    a'", ">-  # it's\n    it's a"}) {
    const auto config = load(fmt::format("cgroups:\n  keep:\n  - {}\nmode: count\n", value));
    ASSERT_TRUE(config) << value << config.error().message;
    EXPECT_EQ(config->cgroups.keep.at(0).path, "it's a");
  }
}

TEST(Config, ABlankEndChangesNothing) {
  using namespace std::string_literals;
  for (const std::string& end : {""s, "\n\t"s, "\n  \t\n"s, "\r"s, "\n\0\0"s}) {
    EXPECT_EQ(load("cgroups:\n  exclude:\n  - >\n    a.*" + end).value().cgroups.exclude.at(0).path,
              "a.*");
  }
  EXPECT_EQ(load(R"(cgroups: {keep: ["a\x22b"]})").value().cgroups.keep.at(0).path, "a\"b");
}

TEST(Config, RefusesWhatIsBeyondReason) {
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 30; ++i) {
    const std::string last = "*a" + std::to_string(i - 1);
    laughs += fmt::format("a{0}: &a{0} [{1}, {1}, {1}, {1}, {1}]\n", i, last);
  }
  EXPECT_THAT(load(fmt::format("cgroups: {{keep: [{}]}}",
                               fmt::join(std::vector<std::string>(100, R"('\pL{3}')"), ",")))
                  .error()
                  .message,
              HasSubstr("more than 100000 instructions"));
  EXPECT_THAT(load(laughs).error().message, HasSubstr("at most 2000 values"));
  EXPECT_THAT(load(std::string(100'000, '[')).error().message, HasSubstr("nested more than"));
  EXPECT_THAT(load("a: &a [*a]").error().message, HasSubstr("its own anchor"));
  EXPECT_THAT(load(std::string((1 << 20) + 1, '#')).error().message, HasSubstr("at most 1 MiB"));
  EXPECT_THAT(load_config({.config_file = "/dev/zero"}).error().message,
              HasSubstr("at most 1 MiB"));
}

TEST(Config, DefaultWindowsShorterThanTheIntervalDropOut) {
  EXPECT_THAT(load("interval: 30s").value().model.windows, ElementsAre(1min, 5min));
}

TEST(Config, TheBudgetIsAPercentageWithItsUnit) {
  EXPECT_DOUBLE_EQ(load("counting: {budget: 2 %}").value().collection.counting_budget, 0.02);
  for (const char* bad : {"0.5", "0%", "101%", "-1%", "nan%", "0,5%"}) {
    EXPECT_THAT(load(fmt::format("counting:\n  budget: {}", bad)).error().message,
                HasSubstr(":2: counting.budget: expected a percentage"));
  }
}

TEST(Config, EfficiencyGivesWayUnlessItIsTrue) {
  const auto events = [](const std::string& word) {
    const EventSettings settings = load("events: {efficiency: " + word + "}").value().events;
    return std::pair(settings.efficiency, settings.efficiency_gives_way);
  };
  EXPECT_EQ(events("Auto"), std::pair(true, true));
  EXPECT_EQ(events("true"), std::pair(true, false));
  EXPECT_FALSE(events("false").first);
}

TEST(Config, ReadsTheIncidentKeysAndAReloadTakesThemAll) {
  const Config wanted =
      load("incidents: {min_cost: 12.5%, min_cpu: 0%, ignore: [cron, {namespace: ci}]}").value();
  const Reload reload = plan_reload({}, wanted).value();
  EXPECT_EQ(reload.config.incidents, (IncidentSettings{.min_cost = 0.125, .min_cpu = 0}));
  const CgroupSettings expected{.ignore = {{"cron"}, {.pod_namespace = "ci"}}};
  EXPECT_EQ(reload.config.cgroups, expected);
  EXPECT_THAT(reload.need_restart, ElementsAre());
  EXPECT_TRUE(fields(plan_reload(wanted, {}).value().config) == fields(Config{}));
  EXPECT_DOUBLE_EQ(load("incidents: {min_cpu: 250%}").value().incidents.min_cpu, 2.5);
}

TEST(Config, ABadIncidentKeyIsNamedWithItsLine) {
  const char* cost = ":2: incidents.min_cost: expected a percentage from 1% to 100%, such as 5%";
  const char* cpu = ":2: incidents.min_cpu: expected a percentage from 0%";
  const std::vector<std::pair<const char*, const char*>> cases{
      {"min_cost: 0.05", cost},
      {"min_cost: 0%", cost},
      {"min_cost: 101%", cost},
      {"min_cpu: 2", cpu},
      {"min_cpu: -1%", cpu},
      {"min_cpu: nan%", cpu},
      {"ignore: cron", ":2: incidents.ignore: expected a list"},
      {"ignore: ['(']", ":2: incidents.ignore: expected a regular expression"},
      {"ignore: [{}]", ":2: incidents.ignore: expected at least one label"},
      {"cost: 5%",
       ":2: incidents: unknown key \"cost\"; expected one of min_cost, min_cpu, ignore"}};
  for (const auto& [line, message] : cases) {
    const auto config = load(fmt::format("incidents:\n  {}", line));
    ASSERT_FALSE(config) << line;
    EXPECT_THAT(config.error().message, HasSubstr(message));
  }
}

TEST(Config, ExcludedCpusAreInTheKernelsNotationOrAList) {
  for (const char* text : {"4-6,1", "'1, 4-6'", "[4-6, 1, 5]"}) {
    EXPECT_THAT(load(fmt::format("cpus:\n  exclude: {}", text)).value().collection.excluded_cpus,
                ElementsAre(1, 4, 5, 6));
  }
  EXPECT_THAT(load("cpus: {exclude: 7-4}").error().message, HasSubstr("such as 0-3,8"));
}

TEST(Config, ReadsRulesAndSelectors) {
  const Config config = load(R"(
limits: {programs: 7}
cgroups:
  rules:
    - match: ^/db/[^/]+
    - {name: job-$1, match: '^/run-(.)'}
  keep: [postgres, {namespace: shop, owner: cart}]
  container_names: true)")
                            .value();
  const CgroupSettings expected{.rules = {{"^/db/[^/]+"}, {"^/run-(.)", "job-$1"}},
                                .keep = {{"postgres"}, {.pod_namespace = "shop", .owner = "cart"}},
                                .container_names = true};
  EXPECT_EQ(config.cgroups, expected);
  EXPECT_EQ(config.model.limits.programs, 7U);
  const Reload reload = plan_reload({}, config).value();
  EXPECT_EQ(reload.config.cgroups.rules, expected.rules);
  EXPECT_FALSE(reload.config.cgroups.container_names);
  EXPECT_THAT(reload.need_restart, ElementsAre("cgroups.container_names"));
}

TEST(Config, AMergeBringsInTheKeysThatAMapLacks) {
  const auto keep = load(R"(
cgroups:
  keep:
    - &cart {namespace: shop, owner: cart}
    - {<<: [*cart, {pod: a, namespace: test}], owner: search})")
                        .value()
                        .cgroups.keep;
  EXPECT_EQ(keep.at(1), (Selector{.pod_namespace = "shop", .owner = "search", .pod = "a"}));
}

TEST(Config, SettingsThatTurnAlertsOffGetAWarning) {
  const auto warnings = [](const char* text) { return alerting_warnings(load(text).value()); };
  const auto about = [](const char* words) {
    return testing::Field(&Error::message, HasSubstr(words));
  };
  EXPECT_THAT(warnings(""), ElementsAre());
  EXPECT_THAT(warnings("interval: 1m\nwindows: [60s, 300s]"), ElementsAre());
  EXPECT_THAT(warnings("windows: [10s]"), ElementsAre(about("no 5m"), about("no 1m")));
  EXPECT_THAT(warnings("limits: {cgroups: 0}"), ElementsAre(about("no incident")));
}

TEST(Config, HidingProcessesHidesProgramsUnlessTheyAreAskedFor) {
  EXPECT_EQ(load("limits: {processes: 0}").value().model.limits.programs, 0U);
  EXPECT_EQ(load("limits: {programs: 9, processes: 0}").value().model.limits.programs, 9U);
}

TEST(Config, FlagsBeatTheFile) {
  const Config config =
      load(stored(), {.listen_addresses = {":1"}, .mode = "sample", .misses = "AUTO"}).value();
  EXPECT_THAT(config.web.listen_addresses, ElementsAre(ListenAddress{"", 1}));
  EXPECT_EQ(config.collection.mode, Mode::sample);
  EXPECT_EQ(config.events.misses, "auto");
  EXPECT_EQ(config.events.references, "generic");
}

TEST(Config, EveryListenAddressIsKeptOnce) {
  const auto both = ElementsAre(ListenAddress{"10.0.0.7", 1}, ListenAddress{"::1", 1});
  const Flags flags{.listen_addresses = {"[10.0.0.7]:1", "[::1]:1", "10.0.0.7:1"}};
  EXPECT_THAT(load("", flags).value().web.listen_addresses, both);
  EXPECT_THAT(load("web: {listen_address: ['10.0.0.7:1', '[::1]:1']}").value().web.listen_addresses,
              both);
}

TEST(Config, AReloadTakesWhatCanChangeAndNamesTheRest) {
  const Config wanted = load(stored()).value();
  const Reload reload = plan_reload({}, wanted).value();
  Config expected{.cgroups = wanted.cgroups, .log_level = LogLevel::debug};
  expected.model = {1s, wanted.model.windows, wanted.model.limits};
  EXPECT_TRUE(fields(reload.config) == fields(expected));
  EXPECT_THAT(reload.need_restart, ElementsAre("web.listen_address", "web.telemetry_path", "mode",
                                               "interval", "sampling", "events", "resctrl"));
}

TEST(Config, AReloadIsCheckedAgainstTheIntervalThatStaysInForce) {
  const Config slow = load("interval: 30s").value();
  for (const char* text : {"interval: 100ms\nwindows: [200ms]", "limits: {retention: 2s}"}) {
    EXPECT_THAT(plan_reload(slow, load(text).value()).error().message,
                HasSubstr("shorter than the running interval of 30s"));
  }
  EXPECT_THAT(plan_reload(slow, {}).value().config.model.windows, ElementsAre(1min, 5min));
  EXPECT_THAT(plan_reload({}, slow).value().config.model.windows, ElementsAre(10s, 1min, 5min));
}

TEST(Config, EveryKeyIsInTheDocs) {
  const std::string docs = read_file(LLC_SOURCE_DIR "/docs/configuration.md").value();
  const std::string shipped = read_file(LLC_SOURCE_DIR "/config/config.yaml").value();
  std::string section;
  for (const std::string_view part : split(shipped, '\n')) {
    const std::string line(part);
    std::string key;
    if (RE2::FullMatch(line, "(\\w+):", &section) ||
        !RE2::PartialMatch(line, "^ *(\\w+): ", &key)) {
      continue;
    }
    EXPECT_THAT(docs, HasSubstr(line.starts_with(' ') ? fmt::format("`{}.{}`", section, key)
                                                      : fmt::format("`{}`", key)));
  }
}

}  // namespace llc
