#include "src/core/kernel.h"

#include <cstdio>

#include "src/core/printf.h"
#include "src/core/queue.h"

namespace zeppole::core {
namespace {

const gpu::Kernel& find(const gpu::Module& module, std::string_view name) {
  const gpu::Kernel* kernel = module.find(name);
  require(kernel != nullptr, CL_INVALID_KERNEL_NAME, "the program has no kernel of that name");
  return *kernel;
}

void start(Turn& turn, Context& context, gpu::Launch launch, const Allocations* indirect,
           const std::shared_ptr<const gpu::Module>& module) {
  if (indirect) launch.indirect = *indirect;
  if (!launch.arguments.kernel().prints) return turn.gpu().launch(launch);

  const auto buffer = context.allocate(kPrintfBufferSize);
  resetPrintfBuffer(buffer->cpu);
  launch.printfBuffer = buffer.get();
  const auto print = [buffer, module] {
    const std::string text = formatPrintfBuffer(
        {buffer->cpu, buffer->size}, [&](uint64_t address) { return module->stringAt(address); });
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  };
  // Holding up the queue keeps it to one of these large buffers.
  turn.isShared() ? turn.deliver(print) : turn.onHost(print);
  turn.gpu().launch(launch);
}

}  // namespace

Kernel::Kernel(Program& owner, std::string_view name)
    : program(owner),
      attachment_(owner),
      arguments_(owner.context->device.gpu, find(*attachment_.build->module, name)),
      values_(code().parameters.size()) {}

Ref<Kernel> Kernel::clone() const {
  const Ref<Kernel> copy = make<Kernel>(*program, source().name);
  copy->arguments_ = arguments_;
  copy->values_ = values_;
  copy->large_ = large_;
  copy->indirect_ = indirect_;
  return copy;
}

bool Kernel::hasAllArguments() const {
  return std::ranges::all_of(values_, [](const Value& value) {
    return value.isSet && (!value.memory || !value.memoryLifetime.expired());
  });
}

gpu::Size3 Kernel::requiredGroupSize() const {
  const gpu::Size3& declared = source().attributes.requiredWorkGroupSize;
  return declared[0] != 0 ? declared : code().env().requiredWorkGroupSize;
}

gpu::Size3 Kernel::suggestGroupSize(const gpu::Size3& global) const {
  const gpu::Size3 required = requiredGroupSize();
  return required[0] != 0 ? required : gpu::chooseGroupSize(context().device.gpu, code(), global);
}

void Kernel::setValue(size_t index, std::span<const std::byte> value) {
  values_[index].bytes.assign(value.begin(), value.end());
  commit(index);
}

void Kernel::setMemory(size_t index, Memory* memory) {
  values_[index].memory = memory;
  if (memory) values_[index].memoryLifetime = memory->lifetime;
  values_[index].shared = nullptr;
  values_[index].number = 0;
  commit(index);
}

void Kernel::setPointer(size_t index, const void* pointer,
                        std::shared_ptr<gpu::Allocation> allocation) {
  Value& value = values_[index];
  value.memory = nullptr;
  value.number = reinterpret_cast<uint64_t>(pointer) - (allocation ? allocation->address : 0);
  value.shared = std::move(allocation);
  commit(index);
}

void Kernel::setSampler(size_t index, const Sampler& sampler) {
  values_[index].sampler = sampler.mode();
  commit(index);
}

void Kernel::setLocal(size_t index, size_t size) {
  values_[index].number = size;
  commit(index);
}

void Kernel::setIndirect(cl_kernel_exec_info name, Allocations allocations, bool all) {
  indirect_.erase(name);
  if (all || !allocations.empty()) indirect_[name] = {std::move(allocations), all};
}

std::shared_ptr<const Allocations> Kernel::indirectAllocations() const {
  if (indirect_.empty()) return nullptr;
  std::shared_ptr<const Allocations> shared;
  Allocations listed;
  for (const auto& [name, indirect] : indirect_) {
    if (indirect.all && !shared) shared = context().sharedMemory.all();
    listed.insert(listed.end(), indirect.listed.begin(), indirect.listed.end());
  }
  if (listed.empty()) return shared;
  if (shared) listed.insert(listed.end(), shared->begin(), shared->end());
  return std::make_shared<const Allocations>(std::move(listed));
}

gpu::View Kernel::Value::view() const {
  if (shared) return {shared.get(), 0, shared->size};
  return memory ? memory->view() : gpu::View{};
}

void Kernel::apply(size_t index, gpu::Arguments& arguments) const {
  const Value& value = values_[index];
  switch (code().parameters[index].kind) {
    case gpu::ParameterKind::Unknown: break;
    case gpu::ParameterKind::Value: return arguments.setValue(index, value.bytes);
    case gpu::ParameterKind::Local: return arguments.setLocal(index, value.number);
    case gpu::ParameterKind::Sampler: return arguments.setSampler(index, value.sampler);
    case gpu::ParameterKind::Image:
      return arguments.setImage(index, value.memory->view(), value.memory->imageInfo->layout);
    case gpu::ParameterKind::Buffer:
      return arguments.setBuffer(index, value.view(),
                                 !value.memory || value.memory->kernelsMayWrite(), value.number);
  }
}

void Kernel::commit(size_t index) {
  apply(index, arguments_);
  Value& value = values_[index];
  value.isSet = true;
  if (code().parameters[index].kind != gpu::ParameterKind::Buffer) return;
  const bool isLarge = !code().env().has4GbBuffers && gpu::needsLargeBufferCode(value.view());
  large_ = large_ + isLarge - std::exchange(value.isLarge, isLarge);
}

void Kernel::enqueue(Command command, const gpu::Range& range) {
  command.label = source().name;
  if (large_ == 0) return launch(command, range, arguments_, attachment_.build->module);
  const auto module = program->largeBufferModule();
  gpu::Arguments arguments(context().device.gpu, find(*module, source().name));
  for (size_t index = 0; index < values_.size(); ++index) apply(index, arguments);
  launch(command, range, arguments, module);
}

void Kernel::launch(const Command& command, const gpu::Range& range,
                    const gpu::Arguments& arguments,
                    const std::shared_ptr<const gpu::Module>& module) {
  Context& owner = context();
  const auto indirect = indirectAllocations();
  const auto capture = [&]() -> Start {
    std::vector<Ref<Memory>> memory;
    Allocations shared;
    for (const Value& value : values_) {
      if (value.memory) memory.emplace_back(value.memory);
      if (value.shared) shared.push_back(value.shared);
    }
    return [&owner, arguments, range, module, indirect, keptMemory = std::move(memory),
            keptShared = std::move(shared)](Turn& turn) {
      start(turn, owner, {arguments, range}, indirect.get(), module);
    };
  };
  owner.scheduler.enqueue(
      command, [&](Turn& turn) { start(turn, owner, {arguments, range}, indirect.get(), module); },
      capture);
}

}  // namespace zeppole::core
