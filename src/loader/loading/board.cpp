#include "loader/loading/board.h"

#include <algorithm>

#include "loader/discovery/displaced_loader.h"
#include "loader/dispatch/fallbacks.h"
#include "loader/dispatch/layer_chain.h"
#include "loader/dispatch/routes.h"
#include "loader/loading/decisions.h"

namespace cleat {
namespace {

bool may_have_device(const DriverRecord& driver) {
  return device_count(driver.forecast.result.platforms) != 0 || seems_to_have_device(driver);
}

struct OpenedBoard {
  std::optional<Candidate> candidate{};
  OpenedDriver opened{};
  Slots functions{};
};

// On the heap, for a thread with a small stack.
std::unique_ptr<OpenedBoard> open_board(const Survey& survey) {
  auto opened = std::make_unique<OpenedBoard>();
  OpenedBoard& board = *opened;
  board.candidate = board_driver(survey);
  if (!board.candidate) return opened;
  const Inputs& inputs = survey.inputs;
  board.opened =
      open_driver(plain_request(*board.candidate), load_options(inputs.settings, inputs.host));
  const TableOwner& owner = board.opened.owner;
  for (size_t index = 0; index < slot::count && owner.library.handle != nullptr; ++index) {
    // The search includes what the library needs, such as the maker's libmali, and perhaps Cleat.
    void* function = owner.library.find(name_of[index]);
    if (function != entry_point(index)) board.functions[index] = function;
  }
  return opened;
}

// What the library lacks falls through to Cleat's own routes, which lead back to this table.
const Table* hand_calls_to(const OpenedBoard& board) {
  auto* table = new Table{routes_to_drivers()};
  table->owner = new TableOwner(board.opened.owner);
  for (size_t index = 0; index < slot::count; ++index) {
    if (board.functions[index] == nullptr) continue;
    table->slots[index] = board.functions[index];
    table->source[index] = SlotSource::native;
  }
  add_fallbacks(*table);
  sole_table = table;
  top_of_layer_chain();
  add_to_layer_chain(table->slots.data(), slot::count, nullptr);
  return table;
}

}  // namespace

std::optional<Candidate> board_driver(const Survey& survey) {
  const Inputs& inputs = survey.inputs;
  if (inputs.settings.strict || std::ranges::any_of(survey.drivers, may_have_device)) {
    return std::nullopt;
  }
  const std::string library = displaced_driver(inputs.settings, inputs.host);
  // If it is also a registered driver, it has been loaded as one already.
  const auto is_it = [&](const DriverRecord& driver) {
    return os::is_same_file(driver.candidate.library, library);
  };
  if (library.empty() || std::ranges::any_of(survey.drivers, is_it) ||
      denial_by_name(inputs.rules, library)) {
    return std::nullopt;
  }
  return candidate_from_name(library, library);
}

void load_board_driver(StepWalker& walker, Survey& survey) {
  walker.step([&] { return open_board(survey); },
              [&](const std::unique_ptr<OpenedBoard>& opened) {
                const OpenedBoard& board = *opened;
                if (!board.candidate) return;
                DriverRecord& record = survey.board.emplace(DriverRecord{*board.candidate});
                Driver& driver = record.live.driver;
                driver = {Stage::start, board.opened};
                if (board.functions[slot::clGetPlatformIDs] == nullptr) {
                  record.decision = {Use::withhold, driver.is_open() ? cause::no_platform{}
                                                                     : board.opened.failure};
                  return;
                }
                const Table* table = hand_calls_to(board);
                std::vector<cl_platform_id> ids(16);
                cl_uint count = 0;
                function_in<slot::clGetPlatformIDs>(table->slots)(static_cast<cl_uint>(ids.size()),
                                                                  ids.data(), &count);
                ids.resize(std::min<size_t>(count, ids.size()));
                for (auto* id : ids) driver.platforms.push_back({id, table, {}});
                record.decision.note = cause::gets_every_call{record.candidate.library};
              });
}

}  // namespace cleat
