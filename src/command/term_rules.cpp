#include "command/term_rules.h"

#include <algorithm>

#include "command/commands.h"
#include "command/rule_writing.h"
#include "os/path.h"

namespace cleat::cli {
namespace {

using Conditions = std::vector<Condition>;
using Field = Condition::Field;
using Rows = std::vector<DeviceRow>;

Condition equals(Field field, std::string_view value) {
  return {.field = field, .value = std::string(value)};
}

Term single_term(std::string_view text, const Rows& rows) {
  Strings names;
  for (const auto& row : rows) names.push_back(row.device->name);
  const Selector terms = with_whole_names(parse_selector(text, 0), names);
  if (terms.size() != 1) throw Refusal("give one term, such as gpu, 1 or a name", exit_misuse);
  const Term& term = terms.front();
  if (term.kind == Term::Kind::mistake) {
    throw Refusal(term.text + " is no term of CLEAT_DEVICES", exit_misuse);
  }
  if (term.removes) {
    throw Refusal("a rule cannot have a !; name the devices to prefer or hide", exit_misuse);
  }
  if (term.wraps) throw Refusal("a rule cannot go by the rank; use CLEAT_DEVICES", exit_misuse);
  return term;
}

Rows rows_meant_by(const Term& term, Rows rows) {
  std::erase_if(rows, [&](const DeviceRow& row) {
    return !term_matches(term, *row.platform, *row.device) ||
           (term.which && !row.device->choice.index);
  });
  if (!term.which) return rows;
  return *term.which < rows.size() ? Rows{rows[static_cast<size_t>(*term.which)]} : Rows();
}

// The most lasting first. Mesa ends a name with the versions of LLVM and the kernel, in brackets.
Conditions ways_to_name(const std::string& name) {
  Conditions ways;
  const size_t version = std::min(name.find("LLVM "), name.find("DRM "));
  if (const size_t bracket = name.rfind('(', version);
      version != std::string::npos && bracket != std::string::npos) {
    for (const size_t end : {bracket + 1, version}) {
      ways.push_back(equals(Field::device, name.substr(0, end) + "*"));
    }
  }
  ways.insert(ways.end(), {condition_for_name(name), equals(Field::name, name)});
  return ways;
}

// The rules that would also hold for a device that is added later, the most natural first.
std::vector<Conditions> general_forms(const Term& term, const DeviceInfo& first) {
  if (term.which) return {};
  switch (term.kind) {
    case Term::Kind::type:
      return {{equals(Field::type, term.value)}};
    case Term::Kind::uuid:
      return {{equals(Field::uuid, term.value)}};
    case Term::Kind::pci:
      return {{equals(Field::pci, term.value)}};
    case Term::Kind::requirement:
      return {term.requirement};
    case Term::Kind::all: {
      Conditions all;
      for (const auto& part : term.parts) {
        const Conditions form = general_forms(part, first).front();
        all.insert(all.end(), form.begin(), form.end());
      }
      return {all};
    }
    case Term::Kind::name: {
      std::vector<Conditions> forms;
      for (const auto& name : ways_to_name(first.name)) forms.push_back({name});
      return forms;
    }
    default:
      return {{equals(Field::device, term.glob)},
              {equals(Field::vendor, term.glob)},
              {equals(Field::platform, term.glob)}};
  }
}

// The most lasting first: a card can move to another slot.
std::vector<Conditions> forms_for_device(const DeviceRow& row) {
  const DeviceInfo& device = *row.device;
  std::vector<Conditions> marks;
  if (!device.identity.uuid.empty()) {
    marks.push_back({equals(Field::uuid, uuid_prefix_in(device.identity.uuid))});
  }
  if (!device.identity.pci_address.empty()) {
    marks.push_back({equals(Field::pci, device.identity.pci_address)});
    marks.push_back({marks.back().front(), ways_to_name(device.name).front()});
  }
  for (const auto& name : ways_to_name(device.name)) marks.push_back({name});
  for (const char* type : {"cpu", "igpu", "dgpu", "accelerator"}) {
    if (!is_of_type(device, type)) continue;
    marks.push_back({ways_to_name(device.name).front(), equals(Field::type, type)});
  }
  const std::string& library = row.driver->candidate.library;
  std::vector<Conditions> forms;
  for (const auto& mark : marks) {
    forms.push_back(mark);
    for (const auto& driver :
         {equals(Field::platform, row.platform->name), equals(Field::library, file_name(library)),
          equals(Field::library, library)}) {
      forms.push_back(mark);
      forms.back().push_back(driver);
    }
  }
  return forms;
}

// As it will be read back.
Rule written_rule(Rule::Action action, Conditions conditions, std::string reason) {
  Findings mistakes;
  const Rule rule{action, std::move(conditions), std::move(reason), {}};
  return parse_rules(rule_line(rule), {}, mistakes).at(0);
}

bool is_among(const DeviceRow& row, const Rows& rows) {
  return std::ranges::find(rows, row.device, &DeviceRow::device) != rows.end();
}

bool names_empty_platform(const Term& term, const Report& devices) {
  return std::ranges::any_of(devices.drivers, [&](const DriverReport& driver) {
    return std::ranges::any_of(driver.result.platforms, [&](const PlatformInfo& platform) {
      return platform.devices.empty() && glob_matches(term.glob, platform.name);
    });
  });
}

}  // namespace

Rules rules_for_term(std::string_view text, Rule::Action action, const Report& devices) {
  const Rows all = device_rows(devices);
  const Term term = single_term(text, all);
  const Rows meant = rows_meant_by(term, all);
  const std::string reason = "your choice";
  if (meant.empty()) {
    if (action == Rule::Action::hide && term.kind == Term::Kind::words && !term.which &&
        names_empty_platform(term, devices)) {
      return {written_rule(action, {equals(Field::platform, term.glob)}, reason)};
    }
    const std::string hint =
        term.is_index ? concat({" (a plain number is an index; to mean part of a name, write '",
                                index_as_name(term), "')"})
                      : "";
    throw Refusal(concat({term.text, " matches no device", hint}), exit_bad);
  }

  const auto first_that_fits = [&](const std::vector<Conditions>& forms, const Rows& wanted) {
    for (const auto& form : forms) {
      // A UUID or an address would not tell the reader of the file which device it is.
      const bool is_cryptic = form[0].field == Field::uuid || form[0].field == Field::pci;
      const Rule rule = written_rule(
          action, form, is_cryptic ? concat({reason, ": ", wanted[0].device->name}) : reason);
      const auto is_right = [&](const DeviceRow& row) {
        return matches_device(rule, row) ? is_among(row, meant) : !is_among(row, wanted);
      };
      if (std::ranges::all_of(all, is_right)) return std::optional(rule);
    }
    return std::optional<Rule>();
  };
  if (auto rule = first_that_fits(general_forms(term, *meant[0].device), meant)) return {*rule};
  Rules rules;
  for (const auto& row : meant) {
    const auto rule = first_that_fits(forms_for_device(row), {row});
    if (!rule) {
      const char* why = ", as its driver gives it no UUID or address of its own; use CLEAT_DEVICES";
      throw Refusal(concat({"no rule can tell ", term.text, " from another device of the name ",
                            row.device->name, why}),
                    exit_bad);
    }
    rules.push_back(*rule);
  }
  return rules;
}

bool matches_device(const Rule& rule, const DeviceRow& row) {
  return first_rule({rule}, rule.action, row.driver->candidate.library, *row.platform,
                    row.device) != nullptr;
}

}  // namespace cleat::cli
