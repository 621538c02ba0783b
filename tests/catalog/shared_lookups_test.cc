#include "catalog/shared_lookups.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace tarn::catalog {
namespace {

TEST(SharedLookups, NoAnswerIsOlderThanItsQuestionOrAnotherKeys) {
  SharedLookups lookups;
  std::atomic<int> version = 0;
  std::vector<std::jthread> threads;
  threads.reserve(24);
  for (int thread = 0; thread < 24; ++thread) {
    threads.emplace_back([&, key = std::string(1, static_cast<char>('a' + thread % 12))] {
      for (int round = 0; round < 300; ++round) {
        const int written = ++version;
        const auto look_up = [&] {
          const int seen = version;
          std::this_thread::yield();
          return key + std::to_string(seen);
        };
        const std::string answer = lookups.find(key, look_up).value_or("");
        ASSERT_TRUE(answer.starts_with(key));
        ASSERT_GE(std::stoi(answer.substr(1)), written);
      }
    });
  }
}

TEST(SharedLookups, AFailureIsNotKept) {
  SharedLookups lookups;
  EXPECT_THROW(lookups.find("a", []() -> std::string { throw Error(ErrorKind::kIo, "away"); }), Error);
  EXPECT_EQ(lookups.find("a", [] { return "found"; }), "found");
}

}  // namespace
}  // namespace tarn::catalog
