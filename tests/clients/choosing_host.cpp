// A program that calls clChooseDeviceCLEAT in ways that the client cannot.
//
//   together TERMS LIMIT...   one thread for each limit, all at once
//   behind TERMS LIMIT        while another thread's start-up is at a fake's gate, which it then
//   opens again TERMS LIMIT         many times, each with a report. Says by how much the heap has
//   grown
#include <malloc.h>

#include <atomic>
#include <thread>

#include "clients/basics.h"
#include "clients/system.h"

namespace {

using namespace client;

std::string choose(const std::string& terms, const std::string& limit_ms) {
  cl_device_id device = nullptr;
  const cl_int code = reinterpret_cast<clChooseDeviceCLEAT_fn>(clGetExtensionFunctionAddress(
      "clChooseDeviceCLEAT"))(terms.c_str(), static_cast<cl_uint>(std::stoul(limit_ms)), &device);
  return code == CL_SUCCESS ? name_of(device) : std::to_string(code);
}

void choose_together(const std::string& terms, const std::vector<std::string>& limits) {
  std::atomic<size_t> ready = 0;
  std::vector<std::thread> threads;
  threads.reserve(limits.size());
  for (const auto& limit : limits) {
    threads.emplace_back([&] {
      for (++ready; ready < limits.size();) std::this_thread::yield();
      say("chose " + choose(terms, limit));
    });
  }
  for (auto& thread : threads) thread.join();
}

void choose_behind_start_up(const std::string& terms, const std::string& limit) {
  std::thread starter(list_platforms);
  test_system::await_file("reached");
  say("chose " + choose(terms, limit));
  test_system::make_file("go");
  starter.join();
}

void choose_again(const std::string& terms, const std::string& limit) {
  const auto report = reinterpret_cast<clGetLoaderReportCLEAT_fn>(
      clGetExtensionFunctionAddress("clGetLoaderReportCLEAT"));
  const auto heap_after = [&](int calls) {
    for (int call = 0; call < calls; ++call) {
      choose(terms + ",no such device " + std::to_string(call), limit);
      report(0, nullptr, 0, nullptr, nullptr);
    }
    return static_cast<int64_t>(mallinfo2().uordblks);
  };
  const int64_t before = heap_after(50);
  say("grew " + std::to_string(heap_after(200) - before));
}

}  // namespace

int main(int count, char** arguments) {
  prove_cleat();
  const std::string habit = arguments[1];
  if (habit == "together") choose_together(arguments[2], {arguments + 3, arguments + count});
  if (habit == "behind") choose_behind_start_up(arguments[2], arguments[3]);
  if (habit == "again") choose_again(arguments[2], arguments[3]);
}
