#include "model/calibration.h"

#include <gtest/gtest.h>

namespace llc {

TEST(Calibration, TellsTheLevelFromTheShapeOfTheReadings) {
  const auto verdict = [](Counts small, Counts middle, Counts far) {
    return judge({{{0, small}, {0, middle}, {0, far}}}).name;
  };
  EXPECT_EQ(verdict({0.01, 0}, {0.92, 0.08}, {1.1, 0.97}), "last-level");
  EXPECT_EQ(verdict({0.95, 0.02}, {1.0, 0.9}, {1.2, 1.0}), "l2");
  EXPECT_EQ(verdict({1.0, 0.94}, {1.0, 0.99}, {1.0, 1.0}), "l1");
  EXPECT_EQ(verdict({}, {}, {}), "silent");
  EXPECT_EQ(verdict({0.01, 0}, {0.9, 0}, {1.0, 0}), "unclear");
  EXPECT_EQ(verdict({0.01, 0.01}, {0.9, 0.9}, {1.0, 1.0}), "unclear");
}

TEST(Calibration, SizesTheChasesFromTheCaches) {
  const Chases desktop = size_chases(2 << 20, 12 << 20);
  EXPECT_EQ(desktop[0].bytes, 1U << 20);
  EXPECT_EQ(desktop[1].bytes, 6U << 20);
  EXPECT_EQ(desktop[2].bytes, 96U << 20);
  EXPECT_EQ(size_chases(2 << 20, 480 << 20)[2].bytes, 1920U << 20);
}

}  // namespace llc
