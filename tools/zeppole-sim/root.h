#pragma once

#include <string>

#include "sim/node/session.h"
#include "zeppole/device.h"

namespace zeppole::sim {

// A temporary folder with the session and the files that Linux would show for the GPUs.
class Root {
 public:
  explicit Root(std::span<const Card> cards);
  Root(const Root&) = delete;
  ~Root();

  // Makes the programs that this process starts use the simulator.
  void exportToChildren() const;
  Session& session() const { return *session_; }

 private:
  void populate(std::span<const Card> cards);

  std::string path_;
  Session* session_ = nullptr;
};

}  // namespace zeppole::sim
