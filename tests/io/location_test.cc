#include "io/location.h"

#include "support/errors.h"

namespace tarn::io {
namespace {

TEST(Location, FindsTheScheme) {
  EXPECT_EQ(scheme_of("s3://bucket/key"), "s3");
  EXPECT_EQ(scheme_of("file:/a"), "file");
  for (const char* path : {"", "lake", "/a/b", "a:b", "./s3://x", "10:30/x"}) EXPECT_EQ(scheme_of(path), "") << path;
}

TEST(Location, APathBecomesAbsoluteNormalAndUnescaped) {
  EXPECT_EQ(location_of("/a/./b/../50% c/"), "file:///a/50% c");
  EXPECT_EQ(location_of("/"), "file:///");
  EXPECT_EQ(location_of("lake"), "file://" + (std::filesystem::current_path() / "lake").string());
}

TEST(Location, EverySpellingOfALocalFileIsOnePathAndIsNeverDecoded) {
  for (const char* location : {"/w/a%2Fb#c", "file:/w/a%2Fb#c", "file:///w/a%2Fb#c"}) {
    EXPECT_EQ(local_path(location), "/w/a%2Fb#c");
  }
}

TEST(Location, OtherStorageIsRefusedByName) {
  EXPECT_THAT([] { local_path("hdfs://node/key"); }, test::fails_with(ErrorKind::kUnsupported, "`hdfs://`"));
}

}  // namespace
}  // namespace tarn::io
