// The ioctls of Linux's i915 driver, with its checks and errors as of Linux 6.12.
#pragma once

#include <i915_drm.h>

#include "sim/node/file.h"

namespace zeppole::sim::i915 {

// Every submission brings its own bindings, so an address space has nothing to remember.
struct Vm {};

struct Context {
  std::shared_ptr<Health> health = std::make_shared<Health>();
  // Indexed by execbuffer's ring selector; a null entry is a hole. Empty until it is first used.
  std::vector<std::shared_ptr<Ring>> rings;
  bool hasEngineMap = false;
  bool used = false;  // from then on, its engines and address space are fixed
  bool persistent = true, noErrorCapture = false;
  int64_t priority = 0;
};

class Client final : public File {
 public:
  using File::File;

  Identity identity() const override { return {"i915", "20230929", "Intel Graphics", 1, 6}; }
  std::span<const Ioctl> driverIoctls() const override;
  void release() override;

  const std::shared_ptr<Context>& context(uint32_t id) const {
    return id == 0 ? defaultContext_ : contexts.get(id);
  }
  Context& useContext(uint32_t id);
  std::shared_ptr<Ring> createRing(const Context& context, EngineClass engine);

  uint64_t addressSpaceBytes() const { return 1ULL << device.addressBits; }
  // From DG1 and Rocket Lake on, i915 drops the interfaces that nothing new needs.
  bool hasOldInterfaces() const { return device.ipVersion >> 14 <= 12 << 8; }
  bool hasAperture() const { return !device.features.localMemory && !device.features.patIndex; }

  HandleTable<Context> contexts{hardware.session, "no such context"};
  HandleTable<Vm> vms{hardware.session, "no such address space"};

 private:
  std::shared_ptr<Context> defaultContext_ = std::make_shared<Context>(Context{.used = true});
};

// Visits a chain of extensions, with each one's name and address.
void forEachExtension(uint64_t first, auto visit) {
  for (int depth = 0; first != 0; ++depth) {
    const auto& extension = userValue<i915_user_extension>(first);
    require(depth < 512, E2BIG, "too many extensions");
    require(extension.flags == 0 && std::ranges::count(extension.rsvd, 0) == 4, EINVAL,
            "an extension's reserved fields are not zero");
    visit(extension.name, first);
    first = extension.next_extension;
  }
}

void getParameter(Client& client, drm_i915_getparam& args);
void query(Client& client, drm_i915_query& args);
void readRegister(Client& client, drm_i915_reg_read& args);
void getAperture(Client& client, drm_i915_gem_get_aperture& args);

void createObject(Client& client, drm_i915_gem_create& args);
void createObjectExtended(Client& client, drm_i915_gem_create_ext& args);
void wrapUserMemory(Client& client, drm_i915_gem_userptr& args);
void getMapOffset(Client& client, drm_i915_gem_mmap_offset& args);
void mapDirectly(Client& client, drm_i915_gem_mmap& args);
void setDomain(Client& client, drm_i915_gem_set_domain& args);
void setCaching(Client& client, drm_i915_gem_caching& args);
void getCaching(Client& client, drm_i915_gem_caching& args);
void setTiling(Client& client, drm_i915_gem_set_tiling& args);
void getTiling(Client& client, drm_i915_gem_get_tiling& args);
void advise(Client& client, drm_i915_gem_madvise& args);
void isBusy(Client& client, drm_i915_gem_busy& args);
int waitForObject(Client& client, drm_i915_gem_wait& args);

void createContext(Client& client, drm_i915_gem_context_create_ext& args);
void destroyContext(Client& client, drm_i915_gem_context_destroy& args);
void getContextParameter(Client& client, drm_i915_gem_context_param& args);
void setContextParameter(Client& client, drm_i915_gem_context_param& args);
void getResetStats(Client& client, drm_i915_reset_stats& args);
void createVm(Client& client, drm_i915_gem_vm_control& args);
void destroyVm(Client& client, drm_i915_gem_vm_control& args);

void execute(Client& client, drm_i915_gem_execbuffer2& args);

}  // namespace zeppole::sim::i915
