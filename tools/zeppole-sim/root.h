#pragma once

#include <string>

#include "sim/node/session.h"
#include "zeppole/device.h"

namespace zeppole::sim {

// A temporary folder with the session and the files that Linux would show for the GPU.
class Root {
 public:
  explicit Root(const Device& device);
  Root(const Root&) = delete;
  ~Root();

  // Makes the programs that this process starts use the simulator.
  void exportToChildren() const;
  Session& session() const { return *session_; }

 private:
  void populate(const Device& device);

  std::string path_;
  Session* session_ = nullptr;
};

}  // namespace zeppole::sim
