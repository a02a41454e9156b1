// All that the driver needs from a kernel driver. Failures are thrown as std::system_error.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace zeppole::drm {

struct PciLocation {
  uint32_t domain, bus, device, function;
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

  uint32_t timestampHz = 0;
};

// A range of pages and where the GPU sees it.
struct Object {
  uint32_t handle = 0;
  uint64_t address = 0;
  uint64_t size = 0;
};

enum class Priority : uint8_t { Low, Normal, High };

// An address space, and an in-order line of batches that run in it. After a GPU reset it runs
// nothing more.
class Context {
 public:
  virtual ~Context() = default;

  // New zeroed pages, mapped at `address` for the GPU and the CPU alike. The caller owns that
  // range of the process's addresses.
  virtual Object create(uint64_t address, uint64_t size) = 0;
  // Whole pages of the application's memory.
  virtual Object import(void* pages, uint64_t address, uint64_t size) = 0;
  virtual void destroy(const Object& object) noexcept = 0;

  // Runs the commands that start at `offset` in the first object.
  virtual void submit(std::span<const Object> objects, uint32_t offset, uint32_t length) = 0;
  // True once the kernel is done with this batch, whether it ran or not.
  virtual bool wait(const Object& batch, std::chrono::nanoseconds timeout) noexcept = 0;

  // A hint, which the kernel may turn down.
  virtual void setPriority(Priority priority) noexcept = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const Properties& properties() const = 0;
  virtual std::unique_ptr<Context> createContext() = 0;
  virtual uint64_t readTimestamp() = 0;
  virtual uint32_t maxFrequencyMhz() const = 0;  // zero if the kernel does not say
};

// Opens every Intel render node that we may use and whose PCI id is `wanted`.
std::vector<std::unique_ptr<Device>> openDevices(bool (*wanted)(uint16_t pciId));

}  // namespace zeppole::drm
