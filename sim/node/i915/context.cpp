// Contexts and address spaces. The caller is taken to have no capabilities, even as root.
#include "sim/node/i915/i915.h"

namespace zeppole::sim::i915 {
namespace {

void setEngines(Client& client, Context& context, const drm_i915_gem_context_param& args) {
  constexpr size_t kHeader = sizeof(i915_context_param_engines);
  constexpr size_t kEntry = sizeof(i915_engine_class_instance);
  require(!context.hasEngineMap, EINVAL, "the engines are set already");
  require(args.size >= kHeader && (args.size - kHeader) % kEntry == 0, EINVAL, "wrong size");
  const size_t count = (args.size - kHeader) / kEntry;
  require(count <= I915_EXEC_RING_MASK + 1, EINVAL, "too many engines");
  const auto createRing = [&](i915_engine_class_instance engine, int error) {
    require(client.hardware.hasEngine(engine.engine_class) && engine.engine_instance == 0, error,
            "no such engine");
    return client.createRing(context, static_cast<EngineClass>(engine.engine_class));
  };
  std::vector<std::shared_ptr<Ring>> rings;
  for (const auto engine : userArray<i915_engine_class_instance>(args.value + kHeader, count)) {
    const bool hole =
        engine.engine_class == static_cast<uint16_t>(I915_ENGINE_CLASS_INVALID) &&
        engine.engine_instance == static_cast<uint16_t>(I915_ENGINE_CLASS_INVALID_NONE);
    rings.push_back(hole ? nullptr : createRing(engine, ENOENT));
  }
  // Balancing over the one engine of a class gives that engine.
  const uint64_t extensions = userValue<i915_context_param_engines>(args.value).extensions;
  forEachExtension(extensions, [&](uint32_t name, uint64_t extension) {
    require(name == I915_CONTEXT_ENGINES_EXT_LOAD_BALANCE, ENODEV, "engines cannot be bonded");
    const auto& balance = userValue<i915_context_engines_load_balance>(extension);
    require(balance.engine_index < count && balance.flags == 0 && balance.mbz64 == 0, EINVAL,
            "no such place in the map, or flags set");
    require(!rings[balance.engine_index], EEXIST, "that place in the map is taken");
    if (balance.num_siblings == 0) return;
    require(balance.num_siblings == 1, EINVAL, "there is one engine of a class");
    rings[balance.engine_index] = createRing(balance.engines[0], EINVAL);
  });
  context.rings = std::move(rings);
  context.hasEngineMap = true;
}

using UnitChoice = drm_i915_gem_context_param_sseu;

UnitChoice& userUnits(const drm_i915_gem_context_param& args) {
  require(args.size >= sizeof(UnitChoice), EINVAL, "wrong size");
  auto& units = userValue<UnitChoice>(args.value);
  require(units.rsvd == 0 && (units.flags & ~I915_CONTEXT_SSEU_FLAG_ENGINE_INDEX) == 0, EINVAL,
          "unknown flags");
  return units;
}

// Using half of the subslices changes only the speed, so the choice is checked and forgotten.
void setUnits(const Hardware& hardware, const drm_i915_gem_context_param& args) {
  require(hardware.device.isa == IsaFamily::Gen11, ENODEV, "only Gen11 can turn subslices off");
  const UnitChoice& units = userUnits(args);
  const uint64_t present = hardware.units.subsliceMask;
  const int wanted = std::popcount(units.subslice_mask), all = std::popcount(present);
  const uint32_t eus = hardware.device.topology.eusPerSubslice;
  require(units.slice_mask == 1 && (units.subslice_mask & ~present) == 0 && wanted != 0 &&
              (wanted == all || wanted == all / 2) && (wanted <= 4 || wanted % 2 == 0) &&
              units.min_eus_per_subslice == eus && units.max_eus_per_subslice == eus,
          EINVAL, "a context has all subslices or half of them");
}

void setParameter(Client& client, Context& context, const drm_i915_gem_context_param& args) {
  if (args.param == I915_CONTEXT_PARAM_SSEU) return setUnits(client.hardware, args);
  require(args.size == 0 || args.param == I915_CONTEXT_PARAM_ENGINES, EINVAL, "wrong size");
  switch (args.param) {
    case I915_CONTEXT_PARAM_NO_ERROR_CAPTURE: context.noErrorCapture = args.value; break;
    case I915_CONTEXT_PARAM_RECOVERABLE: context.health->recoverable = args.value; break;
    case I915_CONTEXT_PARAM_PERSISTENCE: context.persistent = args.value; break;
    case I915_CONTEXT_PARAM_BANNABLE: require(args.value != 0, EPERM, "needs CAP_SYS_ADMIN"); break;
    case I915_CONTEXT_PARAM_PRIORITY: {
      const auto priority = static_cast<int64_t>(args.value);
      require(
          priority >= I915_CONTEXT_MIN_USER_PRIORITY && priority <= I915_CONTEXT_MAX_USER_PRIORITY,
          EINVAL, "the priority is out of range");
      require(priority <= I915_CONTEXT_DEFAULT_PRIORITY, EPERM, "needs CAP_SYS_NICE");
      context.priority = priority;
      break;
    }
    case I915_CONTEXT_PARAM_VM:
      require(!context.used, EINVAL, "the context is in use");
      client.vms.get(args.value);
      break;
    case I915_CONTEXT_PARAM_ENGINES:
      require(!context.used, EINVAL, "the context is in use");
      setEngines(client, context, args);
      break;
    case I915_CONTEXT_PARAM_PROTECTED_CONTENT:
      require(!context.used, EINVAL, "the context is in use");
      require(args.value == 0, ENODEV, "no protected content");
      break;
    default: throw Refusal{EINVAL, "unknown parameter"};
  }
}

void getUnits(const Hardware& hardware, drm_i915_gem_context_param& args) {
  if (args.size != 0) {
    UnitChoice& units = userUnits(args);
    units.slice_mask = 1;
    units.subslice_mask = hardware.units.subsliceMask;
    units.min_eus_per_subslice = units.max_eus_per_subslice =
        hardware.device.topology.eusPerSubslice;
  }
  args.size = sizeof(UnitChoice);
}

}  // namespace

// The limits are the defaults of Kconfig.profile.
std::shared_ptr<Ring> Client::createRing(const Context& context, EngineClass engine) {
  // Gen8 cannot be preempted at all, and is reset when three heartbeats have gone unanswered.
  const bool patient = device.architecture() == 12 || device.isa == IsaFamily::Gen8;
  return scheduler.createRing(hardware, {engine, 20'000, patient ? 7500U : 640U}, context.health);
}

Context& Client::useContext(uint32_t id) {
  Context& found = *context(id);
  found.used = true;
  if (!found.hasEngineMap && found.rings.empty()) {
    // I915_EXEC_DEFAULT and I915_EXEC_RENDER name the same engine; BSD, BLT and VEBOX follow.
    found.rings.assign(2, createRing(found, EngineClass::Render));
    for (const auto kind : {EngineClass::Video, EngineClass::Copy, EngineClass::VideoEnhance}) {
      const bool present = hardware.hasEngine(static_cast<uint32_t>(kind));
      found.rings.push_back(present ? createRing(found, kind) : nullptr);
    }
  }
  return found;
}

void createContext(Client& client, drm_i915_gem_context_create_ext& args) {
  require((args.flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN) == 0, EINVAL, "unknown flags");
  auto context = std::make_shared<Context>();
  const bool extended = args.flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS;
  forEachExtension(extended ? args.extensions : 0, [&](uint32_t name, uint64_t extension) {
    require(name == I915_CONTEXT_CREATE_EXT_SETPARAM, EINVAL, "unknown extension");
    const auto& parameter = userValue<drm_i915_gem_context_create_ext_setparam>(extension).param;
    require(parameter.ctx_id == 0, EINVAL, "an extension names a context");
    setParameter(client, *context, parameter);
  });
  args.ctx_id = client.contexts.add(std::move(context));
}

void destroyContext(Client& client, drm_i915_gem_context_destroy& args) {
  require(args.pad == 0, EINVAL, "padding is not zero");
  const auto context = client.contexts.remove(args.ctx_id);
  if (!context->persistent) context->health->banned = true;
}

void Client::release() {
  for (const auto& each : contexts.slots()) {
    if (each && !each->persistent) each->health->banned = true;
  }
  File::release();
}

void setContextParameter(Client& client, drm_i915_gem_context_param& args) {
  setParameter(client, *client.context(args.ctx_id), args);
}

void getContextParameter(Client& client, drm_i915_gem_context_param& args) {
  const Context& context = client.useContext(args.ctx_id);
  switch (args.param) {
    case I915_CONTEXT_PARAM_GTT_SIZE: args.value = client.addressSpaceBytes(); break;
    case I915_CONTEXT_PARAM_NO_ERROR_CAPTURE: args.value = context.noErrorCapture; break;
    case I915_CONTEXT_PARAM_BANNABLE: args.value = 1; break;
    case I915_CONTEXT_PARAM_RECOVERABLE: args.value = context.health->recoverable; break;
    case I915_CONTEXT_PARAM_PRIORITY: args.value = context.priority; break;
    case I915_CONTEXT_PARAM_PERSISTENCE: args.value = context.persistent; break;
    case I915_CONTEXT_PARAM_PROTECTED_CONTENT: args.value = 0; break;
    case I915_CONTEXT_PARAM_VM: args.value = client.vms.add(std::make_shared<Vm>()); break;
    case I915_CONTEXT_PARAM_SSEU: return getUnits(client.hardware, args);
    default: throw Refusal{EINVAL, "unknown parameter"};
  }
  args.size = 0;
}

void getResetStats(Client& client, drm_i915_reset_stats& args) {
  require(args.flags == 0 && args.pad == 0, EINVAL, "flags or padding set");
  args.batch_active = client.useContext(args.ctx_id).health->hangs;
  args.reset_count = args.batch_pending = 0;
}

void createVm(Client& client, drm_i915_gem_vm_control& args) {
  require(args.flags == 0 && args.extensions == 0, EINVAL, "flags or extensions set");
  args.vm_id = client.vms.add(std::make_shared<Vm>());
}

void destroyVm(Client& client, drm_i915_gem_vm_control& args) {
  require(args.flags == 0 && args.extensions == 0, EINVAL, "flags or extensions set");
  client.vms.remove(args.vm_id);
}

}  // namespace zeppole::sim::i915
