#include "fuzz/targets.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/archive.h"
#include "base/escape.h"
#include "base/release.h"
#include "build_config.h"
#include "command/rule_writing.h"
#include "explain/messages/wording.h"
#include "guard/cache/marker.h"
#include "guard/cache/plans.h"
#include "guard/child/record_reader.h"
#include "guard/policy/doubt.h"
#include "guard/policy/score.h"
#include "loader/discovery/devices/choice.h"
#include "loader/discovery/settings_file.h"
#include "loader/discovery/text_file.h"
#include "loader/linker/binary.h"

namespace cleat::fuzz {
namespace {

void require(bool promise) {
  if (!promise) std::abort();
}

void require_printable(const Finding& finding) {
  const Message message = message_for(finding, "name");
  const std::string shown = printable(message.reason + message.remedy);
  for (std::string_view rest = shown; !rest.empty();) require(take_utf8(rest).value_or(0) >= ' ');
}

std::string contents_of(const std::string& path) {
  const os::File file(path);
  return file.read(0, static_cast<size_t>(file.size()));
}

std::vector<PlatformInfo> sample_platforms() {
  return {{"Platform",
           "Vendor",
           "OpenCL 3.0",
           {1, 0, 1},
           {{"Device", "Vendor", "OpenCL 3.0", "1.2.3", 4, false, {}}},
           {"clFlush", ""}}};
}

void run_icd(std::string_view bytes) {
  const auto library = library_named_in(bytes);
  require(!library || (!library->empty() &&
                       library->find_first_of(std::string_view("\0\r\n", 3)) == std::string::npos));
}

Strings icd_seeds(const std::string& /*samples*/, const std::string& /*source*/) {
  using namespace std::string_literals;
  return {"libpocl.so.2\n", "\xEF\xBB\xBF# note\r\n \"$ORIGIN/a b.so\" # why\r\n",
          "\xFF\xFE"
          "a\0.\0s\0o\0\x3D\xD8\x00\xDE\n\0"s};
}

void run_rules(std::string_view bytes) {
  Findings mistakes;
  const Rules rules = parse_rules(bytes, "file", mistakes);
  for (const auto& mistake : mistakes) require_printable(mistake);
  // What is denied by name alone must be denied once the devices are known.
  const Finding in_full = denial(rules, "/lib/libdriver.so", sample_platforms());
  require(!denial_by_name(rules, "/lib/libdriver.so") || in_full);
}

Strings rules_seeds(const std::string& /*samples*/, const std::string& source) {
  return {contents_of(source + "/vendors/allow-list.rules.example"),
          contents_of(source + "/vendors/deny-list.rules.example")};
}

Strings lines_in(std::string_view bytes) {
  Strings lines;
  for (auto& line : meaningful_lines(bytes)) lines.push_back(std::move(line.text));
  return lines;
}

// The input is a device's name, a program's and a file, with a form feed between them.
void run_writer(std::string_view bytes) {
  Strings parts = split(bytes, '\f');
  parts.resize(3);
  const std::string& name = parts[0];
  const std::string& program = parts[1];
  const std::string& file = parts[2];
  const Rule rule{
      bytes.size() % 2 == 0 ? Rule::Action::prefer : Rule::Action::hide,
      {condition_for_name(name), {.field = Condition::Field::program, .value = program}},
      "for " + name,
      {}};

  // The line is one rule, for that device and that program.
  const std::string line = rule_line(rule);
  Findings mistakes;
  const Rules read = parse_rules(line, "file", mistakes);
  require(mistakes.empty() && read.size() == 1 && printable(line) == line);
  require(read[0].action == rule.action && read[0].conditions.size() == 2);
  require(read[0].conditions[0] == rule.conditions[0]);
  require(read[0].conditions[1].value.size() == program.size());
  require(std::ranges::equal(read[0].conditions[1].value, program,
                             [](char kept, char given) { return kept == given || kept == '?'; }));

  // The file has it afterwards, and has lost nothing.
  const auto edited = with_rule(file, "file", rule);
  if (!edited) return;
  const Rules rules = parse_rules(*edited, "file", mistakes);
  const auto added = std::ranges::find_if(rules, [&](const Rule& one) {
    return one.action == rule.action &&
           std::ranges::is_permutation(one.conditions, read[0].conditions);
  });
  require(added != rules.end() && *with_rule(*edited, "file", rule) == *edited);
  const Strings before = lines_in(file);
  const Strings after = lines_in(*edited);
  if (after.size() == before.size()) return require(std::ranges::is_permutation(after, before));
  require(lines_in(*without_line(*edited, "file", added->line)) == before);
}

Strings writer_seeds(const std::string& samples, const std::string& source) {
  return {"llvmpipe (LLVM 15.0.6, 256 bits)\f/opt/a b/paint\f" + rules_seeds(samples, source)[0],
          "it's \"x*\" 100%22\n\xC2\xA0\f'\"\f\xEF\xBB\xBF# a\r\nprefer type=cpu reason=b\r",
          "A\fb\fprefer pci=1:2.3 reason=c\nprefer program=b device=A reason=d # e"};
}

void run_settings(std::string_view bytes) {
  Findings mistakes;
  const auto lines = parse_settings(bytes, "file", mistakes);
  for (const auto& line : lines) require(line.name.starts_with("CLEAT_"));
  require(read_settings({}, false, mistakes, lines).timeout_ms > 0);
  for (const auto& mistake : mistakes) require_printable(mistake);
}

Strings settings_seeds(const std::string& /*samples*/, const std::string& /*source*/) {
  return {
      "# site\nCLEAT_PROBE=on-crash\r\nexport CLEAT_DEVICES='gpu,*' # why\nCLEAT_PROBE_TIMEOUT_MS "
      "= 5"};
}

void run_selector(std::string_view bytes) {
  Inputs inputs;
  const Selector selector = parse_selector(bytes, 5);
  auto platforms = sample_platforms();
  platforms[0].devices.resize(3, platforms[0].devices[0]);
  platforms[0].devices[1].identity = {true, true, "0123-45", "0000:01:00.0"};
  const Candidate driver;
  PlatformOrder order;
  add_platforms(order, driver, 0, platforms);
  choose_devices(order, inputs, selector);
  require(order.empty() == (offered_devices(platforms) == 0));
  std::set<size_t> places;
  for (const auto& device : platforms[0].devices) {
    require_printable(device.choice.removal);
    require(device.choice.removal || places.insert(device.choice.place).second);
  }
}

Strings selector_seeds(const std::string& /*samples*/, const std::string& /*source*/) {
  return {"dgpu, *",
          "gpu&opencl>=1.2&has=cl_khr_fp64&memory>=1.5G:0",
          "gpu:rank,1,0",
          "!duplicate,!Dev*e:2",
          "uuid=GPU-0123-4,pci=0:1:0.0:0",
          "GPU-01,!00:01:00.0,a (b, c),device:rank"};
}

// The input is the body of a file: no fuzzer would get past the checksum.
template <class Value>
void require_round_trip(std::string_view bytes) {
  Value value;
  if (!decode(bytes, value)) return;
  const std::string again = encode(value);
  require(decode(again, value) && encode(value) == again);
}

void run_cache(std::string_view bytes) {
  require_round_trip<StoredPlan>(bytes);
  require_round_trip<Doubts>(bytes);
  require_round_trip<Validity>(bytes);
  require_round_trip<Endings>(bytes);
  parse_marker(bytes);
  if (StoredPlan plan; decode(bytes, plan)) {
    for (const auto& driver : plan.drivers) require_printable(driver.fault);
  }
}

Strings cache_seeds(const std::string& /*samples*/, const std::string& /*source*/) {
  PlanEntry driver;
  driver.preloads = {{"/lib/b.so", "b.so", "/c/b.so"}};
  driver.fault = cause::crashed{
      .call = "clGetDeviceIDs", .words = "words", .signal = "SIGSEGV", .library = ""};
  driver.result.platforms = sample_platforms();
  return {encode(StoredPlan{false, {"c.so"}, {"/c/c.so"}, {driver, driver}}),
          encode(Doubts{Failed{.scope = {"/lib/a.so"}, .note = driver.fault}, EndedInDriver{}}),
          encode(Validity{1, {{"/lib", {}, {"c.so"}}}}),
          encode(Endings{{{{"/bin/a", "a.icd", "/lib/a.so", "clBuildProgram", 1}, {2}}},
                         {{"a", 1, {2}}}}),
          encode(release_tag(), std::string("/bin/a"), 1, std::vector<MarkedDriver>(1)) +
              std::string(64, '\1')};
}

void run_records(std::string_view bytes) {
  const Request request{load_sequence({{"a", "a"}, {"b", "b"}}, {}), {}, {{"/lib/b.so"}}};
  RecordReader reader(request);
  // Records arrive in pieces.
  for (size_t at = 0; at < bytes.size(); at += 37) reader.add_records(bytes.substr(at, 37));
  reader.add_output(bytes);
  if (reader.phases() == 0) return;
  const ChildReport report = reader.conclude({});
  require(report.drivers.size() == 2 && (!report.death || report.death->driver < 2));
  for (size_t driver = 0; driver < 2; ++driver) {
    require_printable(report.drivers[driver].result.failure);
    require(score_of(report, driver).grade != Grade::has_device ||
            device_count(report.drivers[driver].result.platforms) > 0);
  }
}

Strings records_seeds(const std::string& /*samples*/, const std::string& /*source*/) {
  const auto record = [](Record kind, std::string_view contents) {
    return encode(static_cast<char>(kind) + std::string(contents));
  };
  const std::string loaded =
      record(Record::result, encode(Finding(), Findings(), sample_platforms()));
  const std::string two_steps = record(Record::step, "") + record(Record::step, "");
  const std::string start = record(Record::hello, build::version) + two_steps +
                            record(Record::call, "clGetDeviceIDs") +
                            record(Record::module, "/lib/a.so");
  return {start + record(Record::crash, "11"),
          start + two_steps + two_steps + loaded + two_steps + loaded +
              record(Record::device, encode(1, 0, 0, 1)) +
              record(Record::checked, encode(Finding(), false)) + record(Record::done, "")};
}

void run_binary(std::string_view bytes) {
  const auto whole = parse_binary(bytes, Detail::symbols);
  require(!whole || parse_binary(bytes, Detail::header));
  for (const auto& file : look_up_in_linker_cache(bytes, "libc.so.6")) {
    require(file.size() <= bytes.size());
  }
}

Strings binary_seeds(const std::string& samples, const std::string& /*source*/) {
  Strings seeds = {contents_of(samples + "/helper_with_deep.so"),
                   contents_of(os::linker_cache_file()).substr(0, 4096)};
  if (auto dll = contents_of(samples + "/helper.dll"); !dll.empty()) seeds.push_back(dll);
  return seeds;
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all = {
      {"icd", {run_icd, icd_seeds}},          {"rules", {run_rules, rules_seeds}},
      {"writer", {run_writer, writer_seeds}}, {"selector", {run_selector, selector_seeds}},
      {"cache", {run_cache, cache_seeds}},    {"records", {run_records, records_seeds}},
      {"binary", {run_binary, binary_seeds}}, {"settings", {run_settings, settings_seeds}}};
  return all;
}

}  // namespace cleat::fuzz
