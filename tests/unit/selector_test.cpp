// Properties of CLEAT_DEVICES, on seeded random machines and terms.
#include <random>

#include "harness/machine.h"
#include "loader/discovery/devices/choice.h"

namespace cleat {
namespace {

class RandomMachine {
 public:
  explicit RandomMachine(std::mt19937& random) : platforms_(1 + random() % 3) {
    for (auto& platform : platforms_) {
      for (size_t left = random() % 4; left > 0; --left) {
        DeviceInfo& device = platform.devices.emplace_back();
        device.name = std::string(1, static_cast<char>('a' + count_++));
        device.type = random() % 2 == 0 ? 2 : 4;
        device.identity = {true, random() % 2 == 0, decimal(static_cast<int64_t>(random() % 9))};
      }
    }
  }

  // One letter for each device, as a program would list them.
  std::string offered(const std::string& terms, uint64_t rank = 0) {
    PlatformOrder order;
    add_platforms(order, driver_, 0, platforms_);
    choose_devices(order, Inputs(), parse_selector(terms, rank));
    std::string names;
    for (const auto& platform : order) {
      std::map<size_t, std::string> by_place;
      for (const auto& device : platform.info->devices) {
        if (!device.choice.removal) by_place[device.choice.place] += device.name;
      }
      for (const auto& entry : by_place) names += entry.second;
    }
    return names;
  }

 private:
  Candidate driver_;
  std::vector<PlatformInfo> platforms_;
  int count_ = 0;
};

std::string random_term(std::mt19937& random) {
  const Strings words = split("gpu dgpu igpu cpu * duplicate uuid=3 b", ' ');
  const std::string& word = words[random() % words.size()];
  return random() % 3 == 0 ? word + ":" + std::to_string(random() % 3) : word;
}

std::string sorted(std::string text) {
  std::sort(text.begin(), text.end());
  return text;
}

TEST(Selector, ATermAndItsNegationDivideTheDevicesAndSpellingDoesNotMatter) {
  std::mt19937 random(5);
  for (int round = 0; round < 2000; ++round) {
    RandomMachine machine(random);
    const std::string term = random_term(random);
    const std::string all = machine.offered("");
    ASSERT_EQ(sorted(machine.offered(term) + machine.offered("!" + term)), all) << term;
    ASSERT_EQ(sorted(machine.offered(term + ",*")), all) << term;
    ASSERT_EQ(machine.offered(term + "," + term), machine.offered(term)) << term;
    ASSERT_EQ(machine.offered(term + ",*").substr(0, 1),
              (machine.offered(term) + all).substr(0, 1));

    std::string shouted = ", " + replace_all(term, ":", " : ") + "\t,";
    for (char& letter : shouted) letter = static_cast<char>(std::toupper(letter));
    ASSERT_EQ(machine.offered(shouted), machine.offered(term)) << shouted;
  }
}

TEST(Selector, NumbersAndRanksCountAmongTheMatches) {
  std::mt19937 random(6);
  for (int round = 0; round < 500; ++round) {
    RandomMachine machine(random);
    const std::string gpus = machine.offered("gpu");
    for (size_t number = 0; number < 10; ++number) {
      const auto letter = [&](const std::string& names) {
        return names.substr(std::min(number, names.size()), 1);
      };
      ASSERT_EQ(machine.offered(std::to_string(number)), letter(machine.offered("")));
      ASSERT_EQ(machine.offered("gpu:" + std::to_string(number)), letter(gpus));
      ASSERT_EQ(machine.offered("gpu:rank", number),
                gpus.empty() ? "" : gpus.substr(number % gpus.size(), 1));
    }
  }
}

TEST(Selector, RanksShareOutExactlyWhatTheRemovalsLeave) {
  std::mt19937 random(7);
  for (int round = 0; round < 500; ++round) {
    RandomMachine machine(random);
    const std::string removals = concat({"!", random_term(random), ",!", random_term(random)});
    const std::string left = machine.offered(removals);
    for (size_t rank = 0; rank < 10 && !left.empty(); ++rank) {
      ASSERT_EQ(machine.offered("rank," + removals, rank), left.substr(rank % left.size(), 1));
    }
  }
}

TEST(Selector, TwoDevicesOfOnePlatformAreNeverDuplicates) {
  std::vector<PlatformInfo> platforms(2);
  for (auto& platform : platforms) {
    platform.devices.resize(2);
    for (auto& device : platform.devices) device.identity = {true, false, "01", "0000:18:00.0"};
  }
  const Candidate driver;
  PlatformOrder order;
  add_platforms(order, driver, 0, platforms);
  choose_devices(order, Inputs(), parse_selector("!duplicate", 0));
  EXPECT_EQ(offered_devices(platforms[0]), 2);
  EXPECT_EQ(offered_devices(platforms[1]), 0);
}

TEST(Selector, AColonInANameOrAnAddressIsNoIndex) {
  const Selector terms =
      parse_selector("gfx90a:xnack-,pci=01:00,pci=1:2:3.4:5,pci=1,uuid=,!,cpu:-1", 0);
  EXPECT_EQ(terms[0].glob, "*gfx90a:xnack-*");
  EXPECT_EQ(terms[1].value, "0000:01:00.");
  EXPECT_FALSE(terms[1].which);
  EXPECT_EQ(terms[2].value, "0001:02:03.4");
  EXPECT_EQ(terms[2].which, 5);
  for (size_t at = 3; at < terms.size(); ++at) EXPECT_EQ(terms[at].kind, Term::Kind::mistake) << at;
}

}  // namespace
}  // namespace cleat
