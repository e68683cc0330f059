// The fields are a public interface: docs/report.md. They may be added to, never changed.
#include "build_config.h"
#include "explain/messages/json.h"
#include "explain/report/report.h"

namespace cleat {
namespace {

void write_message(Json& json, const Message& message) {
  json.text("reason", message.reason);
  json.text("remedy", message.remedy);
}

void write_findings(Json& json, std::string_view key, const Findings& findings,
                    std::string_view subject) {
  json.objects(key, findings,
               [&](const Finding& finding) { write_message(json, message_for(finding, subject)); });
}

void write_candidate(Json& json, const Candidate& candidate, Status status) {
  json.text("name", candidate.name);
  json.text("source", candidate.source);
  json.text("library", candidate.library);
  json.text("status", name_of_status(status));
}

void write_device(Json& json, const DeviceRow& row) {
  const DeviceInfo& device = *row.device;
  json.literal("index", device.choice.index ? std::to_string(*device.choice.index) : "null");
  json.text("name", device.name);
  json.text("vendor", device.vendor);
  json.text("type", device_type_name(device.type));
  json.text("platform", row.platform->name);
  json.text("driver", row.driver->candidate.name);
  json.text("version", device.version);
  json.text("driver_version", device.driver_version);
  json.literal("memory", std::to_string(device.memory));
  json.texts("extensions", split_list(device.extensions, ' '));
  json.flag("shares_host_memory", device.identity.shares_host_memory);
  json.text("uuid", device.identity.uuid);
  json.text("pci", device.identity.pci_address);
  const std::string removal = why_not_offered(*row.driver, device);
  json.flag("offered", removal.empty());
  json.text("removed_by", removal);
  json.texts("withheld_from", withheld_from(row));
  if (!device.checked) return;
  json.flag("works", !device.fault);
  json.text("reason", message_for(device.fault).reason);
  json.text("build_log", build_log_of(device.fault));
}

void write_platform(Json& json, const DriverReport& driver, const PlatformInfo& platform) {
  json.text("name", platform.name);
  json.text("vendor", platform.vendor);
  json.text("version", platform.version);
  json.objects("devices", platform.devices, [&](const DeviceInfo& device) {
    write_device(json, {&driver, &platform, &device});
  });
  json.texts("missing_calls", split_list(platform.calls.missing, ' '));
  json.texts("fallback_calls", split_list(platform.calls.fallbacks, ' '));
}

void write_driver(Json& json, const DriverReport& driver) {
  write_candidate(json, driver.candidate, driver.status());
  Message message = driver.explanation();
  Strings repairs;
  for (const auto& repair : driver.repairs) repairs.push_back(message_for(repair).reason);
  if (!driver.result.failure) message.reason = join(repairs, "; ");
  write_message(json, message);
  json.flag("offered", driver.offered);
  json.literal("load_ms",
               driver.load_microseconds ? milliseconds_text(*driver.load_microseconds) : "null");
  json.texts("repairs", repairs);
  write_findings(json, "notes", driver.result.notes, driver.candidate.label);
  json.text("output", driver.result.output);
  json.objects("platforms", driver.result.platforms,
               [&](const PlatformInfo& platform) { write_platform(json, driver, platform); });
}

void write_system(Json& json, const Report& report) {
  json.text("name", report.system.name);
  json.text("host", report.system.host);
  json.text("kernel", report.system.kernel);
  json.text("c_library", report.system.c_library);
  json.text("program", report.program);
  auto on_the_bus = report.gpus;
  std::erase_if(on_the_bus, [](const os::Gpu& gpu) { return gpu.vendor.empty(); });
  json.objects("gpus", on_the_bus, [&](const os::Gpu& gpu) {
    json.text("pci", gpu.address);
    json.text("vendor_id", gpu.vendor);
    json.text("device_id", gpu.model);
    json.text("module", gpu.module);
  });
  json.objects("variables", report.driver_variables, [&](const Variable& variable) {
    json.text("name", variable.name);
    json.text("value", variable.value);
  });
}

}  // namespace

std::string json_devices(const Report& report) {
  Json json;
  json.object({}, [&] {
    json.literal("schema", "1");
    json.objects("devices", device_rows(report),
                 [&](const DeviceRow& row) { write_device(json, row); });
  });
  return json.take();
}

std::string json_report(const Report& report) {
  Json json;
  json.object({}, [&] {
    json.literal("schema", "1");
    json.object("loader", [&] {
      json.text("name", "Cleat");
      json.text("version", build::version);
      json.text("path", report.own_file);
      json.text("rehearsal", report.rehearsal);
      json.text("cache", report.cache_file);
    });
    json.object("system", [&] { write_system(json, report); });
    json.literal("time", decimal(report.time));
    json.text("headline", headline_of(report).text);
    json.objects("required", report.required, [&](const Requirement& required) {
      json.text("term", required.term);
      json.flag("met", required.devices != 0);
    });
    json.texts("faulty_drivers", faulty_drivers(report));
    json.flag("checked", report.is_check);
    json.literal("usable_devices", std::to_string(report.usable_devices()));
    json.objects("searched", report.searched, [&](const Place& place) {
      json.text("path", place.path);
      json.flag("exists", place.exists);
    });
    json.texts("rules", report.rule_files);
    json.objects("variables", report.variables, [&](const Variable& variable) {
      json.text("name", variable.name);
      json.text("value", variable.value);
      json.flag("ignored", variable.ignored);
      json.text("source", variable.place.empty() ? "environment" : variable.place);
    });
    json.objects("layers", report.layers, [&](const auto& layer) {
      const Message message = message_for(layer.second.failure);
      write_candidate(json, layer.first, message.status);
      json.text("reason", message.reason);
      json.text("description", layer.second.name);
    });
    json.objects("drivers", report.drivers,
                 [&](const DriverReport& driver) { write_driver(json, driver); });
    json.objects("endings", report.endings, [&](const Ending& ending) {
      json.text("program", ending.program);
      json.text("driver", ending.driver);
      json.text("library", ending.library);
      json.text("call", ending.call);
      json.literal("time", decimal(ending.time));
    });
    Findings notes = report.notes;
    for (const auto& note : report.other_programs) notes.push_back(note);
    write_findings(json, "notes", notes, {});
  });
  return json.take();
}

}  // namespace cleat
