// The YAML of the .ze_info section. Its keys and names are listed once, for reading and writing;
// they come from IGC/ZEBinWriter/zebin/spec/zeinfo.md.
#pragma once

#include <string_view>

#include "backend/zebin/program.h"

namespace zeppole::zebin {

// The version that we write: that of the oldest runtime that must load our files (NEO 22.43).
// Every later 1.x only adds to it, so stored binaries stay readable.
inline constexpr char kZeInfoVersion[] = "1.15";

std::string writeZeInfo(const std::vector<Kernel>& kernels);
// The kernels come without their code.
std::vector<Kernel> readZeInfo(std::string_view text);

namespace schema {

// Names in the order of each enum's values. An empty one is the value's absence.
template <class Enum>
inline constexpr std::string_view kNames[] = {""};

template <>
inline constexpr std::string_view kNames<ArgType>[] = {
    "arg_byvalue",           "arg_bypointer",     "buffer_address",       "buffer_offset",
    "buffer_size",           "global_id_offset",  "global_size",          "local_size",
    "enqueued_local_size",   "group_count",       "work_dimensions",      "private_base_stateless",
    "printf_buffer",         "const_base",        "global_base",          "implicit_arg_buffer",
    "indirect_data_pointer", "scratch_pointer",   "inline_sampler",       "image_width",
    "image_height",          "image_depth",       "image_array_size",     "image_channel_data_type",
    "image_channel_order",   "image_num_samples", "image_num_mip_levels", "sampler_address",
    "sampler_normalized",    "sampler_snap_wa"};
static_assert(std::size(kNames<ArgType>) == size_t(ArgType::SamplerSnapWorkaround) + 1);

template <>
inline constexpr std::string_view kNames<AddressMode>[] = {"", "stateless", "stateful", "bindless",
                                                           "slm"};
template <>
inline constexpr std::string_view kNames<AddressSpace>[] = {"",         "global", "local",
                                                            "constant", "image",  "sampler"};
template <>
inline constexpr std::string_view kNames<Access>[] = {"", "readonly", "writeonly", "readwrite"};
template <>
inline constexpr std::string_view kNames<ImageType>[] = {
    "",         "image_buffer",   "image_1d",       "image_1d_array",
    "image_2d", "image_2d_array", "image_2d_depth", "image_2d_array_depth",
    "image_3d"};
template <>
inline constexpr std::string_view kNames<PerThreadType>[] = {"local_id", "packed_local_ids"};
template <>
inline constexpr std::string_view kNames<MemoryKind>[] = {"scratch", "global", "slm"};
template <>
inline constexpr std::string_view kNames<MemoryUsage>[] = {"single_space", "private_space",
                                                           "spill_fill_space"};
template <>
inline constexpr std::string_view kNames<SamplerAddressing>[] = {
    "none", "clamp_edge", "clamp_border", "repeat", "mirror"};
template <>
inline constexpr std::string_view kNames<SamplerFilter>[] = {"nearest", "linear"};
template <>
inline constexpr std::string_view kNames<ThreadScheduling>[] = {"", "age_based", "round_robin",
                                                                "round_robin_stall"};

// Argument info spells its qualifiers as the source does.
enum class AddressQualifier : uint8_t {};  // has the values of AddressSpace
enum class AccessQualifier : uint8_t {};   // has the values of Access
template <>
inline constexpr std::string_view kNames<AddressQualifier>[] = {"__private", "__global", "__local",
                                                                "__constant"};
template <>
inline constexpr std::string_view kNames<AccessQualifier>[] = {"NONE", "__read_only",
                                                               "__write_only", "__read_write"};
inline constexpr std::string_view kNoTypeQualifiers = "NONE";

struct ArgEntry {
  uint32_t index = 0;
  std::string name;
  AddressQualifier address{};
  AccessQualifier access{};
  std::string typeAndSize;  // "float*;8"
  std::string typeQualifiers;
  bool operator==(const ArgEntry&) const = default;
};

struct KernelArgs {
  std::string name;
  std::vector<ArgEntry> args;
  bool operator==(const KernelArgs&) const = default;
};

inline constexpr std::string_view kVersionKey = "version";
inline constexpr std::string_view kKernelsKey = "kernels";
inline constexpr std::string_view kArgsKey = "kernels_misc_info";

// Each `keys` calls key(name, member, presence) for the keys of one mapping. An optional key is
// left out when it has its default value; a required one must be there.
enum class Presence : uint8_t { Optional, Required };
using enum Presence;

void keys(const PayloadArgument&, auto&& key) {
  key("arg_type", &PayloadArgument::type, Required);
  key("offset", &PayloadArgument::offset, Required);
  key("size", &PayloadArgument::size, Required);
  key("arg_index", &PayloadArgument::argIndex, Optional);
  key("source_offset", &PayloadArgument::sourceOffset, Optional);
  key("addrmode", &PayloadArgument::addressMode, Optional);
  key("addrspace", &PayloadArgument::addressSpace, Optional);
  key("access_type", &PayloadArgument::access, Optional);
  key("slm_alignment", &PayloadArgument::slmAlignment, Optional);
  key("image_type", &PayloadArgument::imageType, Optional);
  key("sampler_index", &PayloadArgument::samplerIndex, Optional);
  key("bti_value", &PayloadArgument::bindingIndex, Optional);
}

void keys(const PerThreadArgument&, auto&& key) {
  key("arg_type", &PerThreadArgument::type, Required);
  key("offset", &PerThreadArgument::offset, Required);
  key("size", &PerThreadArgument::size, Required);
}

void keys(const Binding&, auto&& key) {
  key("bti_value", &Binding::index, Required);
  key("arg_index", &Binding::argIndex, Required);
}

void keys(const MemoryBuffer&, auto&& key) {
  key("type", &MemoryBuffer::kind, Required);
  key("usage", &MemoryBuffer::usage, Required);
  key("size", &MemoryBuffer::size, Required);
  key("is_simt_thread", &MemoryBuffer::perLane, Optional);
  key("slot", &MemoryBuffer::slot, Optional);
}

void keys(const InlineSampler&, auto&& key) {
  key("sampler_index", &InlineSampler::index, Required);
  key("addrmode", &InlineSampler::addressing, Required);
  key("filtermode", &InlineSampler::filter, Required);
  key("normalized", &InlineSampler::normalized, Optional);
}

void keys(const ExecutionEnv&, auto&& key) {
  using Env = ExecutionEnv;
  key("simd_size", &Env::simdSize, Required);
  key("grf_count", &Env::grfCount, Required);
  key("barrier_count", &Env::barrierCount, Optional);
  key("slm_size", &Env::slmSize, Optional);
  key("slm_alloc_mode", &Env::slmAllocationMode, Optional);
  key("required_work_group_size", &Env::requiredWorkGroupSize, Optional);
  key("required_sub_group_size", &Env::requiredSubGroupSize, Optional);
  key("work_group_walk_order_dimensions", &Env::walkOrder, Optional);
  key("inline_data_payload_size", &Env::inlineDataSize, Optional);
  key("offset_to_skip_per_thread_data_load", &Env::offsetToSkipPerThreadLoad, Optional);
  key("private_size", &Env::privateSize, Optional);
  key("spill_size", &Env::spillSize, Optional);
  key("disable_mid_thread_preemption", &Env::disableMidThreadPreemption, Optional);
  key("require_disable_eufusion", &Env::disableEuFusion, Optional);
  key("has_4gb_buffers", &Env::has4GbBuffers, Optional);
  key("has_fence_for_image_access", &Env::hasFenceForImageAccess, Optional);
  key("has_global_atomics", &Env::hasGlobalAtomics, Optional);
  key("has_no_stateless_write", &Env::hasNoStatelessWrite, Optional);
  key("has_stack_calls", &Env::hasStackCalls, Optional);
  key("has_dpas", &Env::hasDpas, Optional);
  key("subgroup_independent_forward_progress", &Env::independentForwardProgress, Optional);
  key("has_sample", &Env::hasSample, Optional);
  key("has_indirect_calls", &Env::hasIndirectCalls, Optional);
  key("thread_scheduling_mode", &Env::scheduling, Optional);
}

void keys(const Attributes&, auto&& key) {
  key("reqd_work_group_size", &Attributes::requiredWorkGroupSize, Optional);
  key("work_group_size_hint", &Attributes::workGroupSizeHint, Optional);
  key("intel_reqd_sub_group_size", &Attributes::requiredSubGroupSize, Optional);
  key("vec_type_hint", &Attributes::vecTypeHint, Optional);
  key("invalid_kernel", &Attributes::invalidReason, Optional);
}

void keys(const Kernel&, auto&& key) {
  key("name", &Kernel::name, Required);
  key("user_attributes", &Kernel::attributes, Optional);
  key("execution_env", &Kernel::env, Required);
  key("payload_arguments", &Kernel::payload, Optional);
  key("per_thread_payload_arguments", &Kernel::perThread, Optional);
  key("binding_table_indices", &Kernel::bindingTable, Optional);
  key("per_thread_memory_buffers", &Kernel::memoryBuffers, Optional);
  key("inline_samplers", &Kernel::inlineSamplers, Optional);
}

void keys(const ArgEntry&, auto&& key) {
  key("index", &ArgEntry::index, Required);
  key("name", &ArgEntry::name, Optional);
  key("address_qualifier", &ArgEntry::address, Required);
  key("access_qualifier", &ArgEntry::access, Required);
  key("type_name", &ArgEntry::typeAndSize, Required);
  key("type_qualifiers", &ArgEntry::typeQualifiers, Required);
}

void keys(const KernelArgs&, auto&& key) {
  key("name", &KernelArgs::name, Required);
  key("args_info", &KernelArgs::args, Optional);
}

}  // namespace schema
}  // namespace zeppole::zebin
