#include <gtest/gtest.h>

#include <future>

#include "core/error.h"
#include "core/memory.h"
#include "core/workers.h"

namespace tufa {
namespace {

TEST(Reservation, FailsPastTheLimitAndGivesAllBack) {
  auto pool = std::make_shared<MemoryPool>(100);
  {
    Reservation first(pool, "one");
    Reservation second(pool, "two");
    first.resize(70);
    EXPECT_THROW(second.resize(31), SqlError);
    EXPECT_EQ(pool->used(), 70);
    first.resize(10);
    second.resize(90);
  }
  EXPECT_EQ(pool->used(), 0);
}

TEST(Workers, ATimeoutFiresWhileTheTaskHangs) {
  std::promise<void> release;
  auto hang = [released = release.get_future().share()] { released.wait(); };
  EXPECT_THROW(await_on_worker(Cancellation().with_timeout(std::chrono::milliseconds(5)), hang), SqlError);

  bool has_run = false;
  await_on_worker({}, [&] { has_run = true; });
  EXPECT_TRUE(has_run);
  release.set_value();
  EXPECT_TRUE(wait_for_idle_workers(std::chrono::minutes(1)));
}

}  // namespace
}  // namespace tufa
