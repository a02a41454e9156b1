#include "tools/zeppole-sim/stats.h"

#include <nlohmann/json.hpp>

namespace zeppole::sim {
namespace {

nlohmann::json toJson(const Totals& totals) {
  return {{"launches", totals.launches.load()}, {"instructions", totals.instructions.load()},
          {"sends", totals.sends.load()},       {"cycles", totals.cycles.load()},
          {"threads", totals.threads.load()},   {"scratchBytes", totals.scratchBytes.load()}};
}

}  // namespace

std::string formatStats(const Session& session) {
  nlohmann::json stats = toJson(session.totals);
  stats["submissions"] = session.submissions.load();
  stats["calls"] = session.calls.load();
  stats["resets"] = session.resets.load();
  stats["violations"] = session.violations.load();
  stats["warnings"] = session.warnings.load();
  stats["kernels"] = nlohmann::json::object();
  for (size_t slot = 0; slot < Session::kMaxKernels; ++slot) {
    const Session::Kernel& kernel = session.kernels[slot];
    if (session.keys[slot] != 0) stats["kernels"][kernel.name.data()] = toJson(kernel.totals);
  }
  return stats.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace zeppole::sim
