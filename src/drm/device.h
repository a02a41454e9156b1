// All that the driver needs from a kernel driver. Failures are thrown as std::system_error.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "zeppole/device.h"

namespace zeppole::drm {

struct PciLocation {
  uint32_t domain, bus, device, function;
  bool operator==(const PciLocation&) const = default;
};

struct Properties {
  uint16_t pciId = 0;
  uint8_t revision = 0;
  PciLocation location{};
  std::string cardName;  // of the primary node, such as "card0"

  // What is enabled on this part.
  uint32_t slices = 0;
  uint32_t subslices = 0;
  uint32_t eus = 0;
  uint32_t fewestEusInSubslice = 0;
  uint32_t lastSlice = 0;  // the number of the highest enabled one

  uint32_t timestampHz = 0;

  // A discrete card's own memory, and how much of it the CPU can map. A small BAR shows a part.
  uint64_t localBytes = 0;
  uint64_t visibleLocalBytes = 0;

  // Takes them in rising order.
  void addSubslice(uint32_t slice, uint32_t enabledEus);
};

enum class Placement : uint8_t {
  Host,     // system memory, which the CPU caches
  Visible,  // the card's memory, which the CPU writes quickly but reads very slowly
  Hidden,   // the card's memory, out of the CPU's reach
};

// Sizes and addresses of the card's memory are multiples of this.
constexpr uint64_t kLocalPageSize = 64 << 10;

// A range of pages and where the GPU sees it.
struct Object {
  uint32_t handle = 0;
  uint64_t address = 0;
  uint64_t size = 0;
};

enum class Priority : uint8_t { Low, Normal, High };

struct Submission {
  std::span<const Object> objects;  // all that the batch uses; the first holds the commands
  uint32_t offset, length;
  uint64_t serial;
  bool followsIdle;  // all earlier batches have run
};

class Device;

// An address space, and an in-order line of batches that run in it. After a GPU reset it runs
// nothing more.
class Context {
 public:
  explicit Context(const Device& owner) : device(owner) {}
  virtual ~Context() = default;

  // New zeroed pages, mapped at `address` for the GPU and, unless hidden, for the CPU. The caller
  // owns that range of the process's addresses.
  virtual Object create(uint64_t address, uint64_t size, Placement placement) = 0;
  // Whole pages of the application's memory.
  virtual Object import(void* pages, uint64_t address, uint64_t size) = 0;
  // Another driver's buffer, which only the GPU sees.
  virtual Object attach(int dmaBuf, uint64_t address, uint64_t size) = 0;
  virtual void destroy(const Object& object) noexcept = 0;

  virtual void submit(const Submission& submission) = 0;
  // True once the kernel is done with this batch, whether it ran or not.
  virtual bool wait(const Object& batch, uint64_t serial,
                    std::chrono::nanoseconds timeout) noexcept = 0;

  // A hint, which the kernel may turn down.
  virtual void setPriority(Priority priority) noexcept = 0;

  const Device& device;
  // Whether the kernel writes a batch's serial to the start of its object once it has run.
  // Otherwise the batch must do so itself.
  bool writesSerial = false;
  bool limitsTime = false;  // that a submission may take
};

class Device {
 public:
  Device(const zeppole::Device& row, Properties properties)
      : model(row), properties_(std::move(properties)) {}
  virtual ~Device() = default;

  const Properties& properties() const { return properties_; }
  virtual std::unique_ptr<Context> createContext() = 0;
  virtual uint64_t readTimestamp() = 0;
  virtual uint32_t maxFrequencyMhz() const = 0;  // zero if the kernel does not say

  const zeppole::Device& model;

 protected:
  // The number in a file below the card's folder in sysfs, or zero.
  uint32_t readAttribute(const std::string& path) const;

  Properties properties_;
};

// An Intel GPU in this machine: open, or else with the reason why not.
struct Candidate {
  std::string path;
  uint16_t pciId;
  std::unique_ptr<Device> device;
  std::string problem;
};

// Tries every Intel render node whose row of the device table is `supported`.
std::vector<Candidate> openDevices(bool (*supported)(const zeppole::Device& model));

// Of the device behind any open DRM node.
std::optional<PciLocation> locationOf(int node);

}  // namespace zeppole::drm
