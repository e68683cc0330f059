// The fields are a public interface: docs/report.md. They may be added to, never changed.
#include "build_config.h"
#include "messages/json.h"
#include "report/report.h"

namespace cleat {
namespace {

void write_words(Json& json, const Words& words) {
  json.text("reason", words.reason);
  json.text("remedy", words.remedy);
}

void write_findings(Json& json, std::string_view key, const Findings& findings,
                    std::string_view subject) {
  json.objects(key, findings,
               [&](const Finding& finding) { write_words(json, words_for(finding, subject)); });
}

void write_candidate(Json& json, const Candidate& candidate, Status status) {
  json.text("name", candidate.name);
  json.text("source", candidate.source);
  json.text("library", candidate.library);
  json.text("status", name_of_status(status));
}

void write_platform(Json& json, const PlatformInfo& platform) {
  json.text("name", platform.name);
  json.text("vendor", platform.vendor);
  json.text("version", platform.version);
  json.objects("devices", platform.devices, [&](const DeviceInfo& device) {
    json.text("name", device.name);
    json.text("vendor", device.vendor);
    json.text("type", device_type_name(device.type));
    json.text("version", device.version);
    json.text("driver_version", device.driver_version);
    if (!device.checked) return;
    json.flag("works", !device.fault);
    json.text("reason", words_for(device.fault).reason);
  });
  json.texts("missing_calls", split_list(platform.calls.missing, ' '));
  json.texts("fallback_calls", split_list(platform.calls.fallbacks, ' '));
}

void write_driver(Json& json, const DriverAccount& driver) {
  write_candidate(json, driver.candidate, driver.status());
  Words words = explanation_of(driver);
  Strings repairs;
  for (const auto& repair : driver.repairs) repairs.push_back(words_for(repair).reason);
  if (!driver.reason) words.reason = join(repairs, "; ");
  write_words(json, words);
  json.flag("offered", driver.offered);
  json.literal("load_ms",
               driver.load_microseconds ? milliseconds_text(*driver.load_microseconds) : "null");
  json.texts("repairs", repairs);
  write_findings(json, "notes", driver.notes, driver.candidate.label);
  json.text("output", driver.output);
  json.objects("platforms", driver.platforms,
               [&](const PlatformInfo& platform) { write_platform(json, platform); });
}

}  // namespace

std::string json_report(const Account& account) {
  const Survey& survey = account.survey;
  Json json;
  json.object({}, [&] {
    json.literal("schema", "1");
    json.object("loader", [&] {
      json.text("name", "Cleat");
      json.text("version", build::version);
      json.text("path", survey.host.own_file);
      json.text("rehearsal", name_of_origin(account.plan.origin));
      json.text("cache", account.plan.cache_file);
    });
    json.flag("checked", account.is_check);
    json.literal("usable_devices", std::to_string(account.usable_devices()));
    json.objects("searched", survey.discovery.searched, [&](const Place& place) {
      json.text("path", place.path);
      json.flag("exists", place.exists);
    });
    json.texts("rules", survey.discovery.rule_files);
    json.objects("variables", survey.settings.variables, [&](const Variable& variable) {
      json.text("name", variable.name);
      json.text("value", variable.value);
      json.flag("ignored", variable.ignored);
    });
    json.objects("layers", account.layers, [&](const LayerAccount& layer) {
      const Words words = words_for(layer.outcome.failure);
      write_candidate(json, layer.candidate, words.status);
      json.text("reason", words.reason);
      json.text("description", layer.outcome.name);
    });
    json.objects("drivers", account.drivers,
                 [&](const DriverAccount& driver) { write_driver(json, driver); });
    write_findings(json, "notes", account.notes, {});
  });
  return json.take();
}

}  // namespace cleat
