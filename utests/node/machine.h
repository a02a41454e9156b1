// The tests named Machine* run on several GPUs at once, as CMakeLists.txt lists them.
#pragma once

#include <gtest/gtest.h>

#include "sim/node/session.h"
#include "utests/node/client.h"

namespace zeppole::test {

enum Gpu : uint8_t { kFusedGlk, kSmallBarDg2, kMtl, kEhl, kBmg, kXeDg2, kDenied, kUnknown };

inline sim::Session& session() {
  static sim::Session* const current = sim::Session::current();
  return *current;
}

// Expects the action to break the rule, and keeps that from failing the run.
void expectReport(std::string_view rule, auto action) {
  const uint64_t violations = session().violations, warnings = session().warnings;
  testing::internal::CaptureStderr();
  action();
  const std::string text = testing::internal::GetCapturedStderr();
  EXPECT_NE(text.find(rule), std::string::npos) << rule << " is not in: " << text;
  session().violations = violations;
  session().warnings = warnings;
}

}  // namespace zeppole::test
