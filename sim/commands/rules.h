// The rules of the command streamer and the kernel drivers; docs/simulator-commands.md explains
// each one.
#pragma once

#include <string_view>

namespace zeppole::sim {

enum class Severity {
  Warning,    // the manual asks for it, but drivers that work on silicon do without
  Violation,  // fails the run; the batch goes on
  Hang,       // fails the run; the engine is reset and the rest of the batch is lost
};

struct Rule {
  std::string_view name;
  Severity severity = Severity::Violation;

  constexpr Rule warningIf(bool broken) const {
    return {name, broken ? Severity::Warning : severity};
  }
};

namespace rule {

constexpr Rule kUnknownCommand{"unknown-command", Severity::Hang};
constexpr Rule kCommandLength{"command-length", Severity::Hang};
constexpr Rule kUnmappedBatch{"unmapped-batch", Severity::Hang};
constexpr Rule kBatchNesting{"batch-nesting", Severity::Hang};
constexpr Rule kBatchTimeout{"batch-timeout", Severity::Hang};
constexpr Rule kPreemptionTimeout{"preemption-timeout", Severity::Hang};
constexpr Rule kBatchPrefetch{"batch-prefetch"};
constexpr Rule kStaleCommand{"stale-command"};
constexpr Rule kUnmappedMemory{"unmapped-memory"};
constexpr Rule kPrivileged{"privileged"};
constexpr Rule kAlignment{"alignment"};
constexpr Rule kWrongEngine{"wrong-engine"};

constexpr Rule kWrongPipeline{"wrong-pipeline"};
constexpr Rule kStateInGpgpuMode{"state-in-gpgpu-mode"};
constexpr Rule kStateWithoutStall{"state-without-stall"};
constexpr Rule kStateWithoutFlush{"state-without-flush"};
constexpr Rule kSelectWithoutInvalidate{"select-without-invalidate"};
constexpr Rule kColorCalcPointer{"color-calc-pointer"};
constexpr Rule kLoadWithoutMediaFlush{"load-without-media-flush"};
constexpr Rule kMissingState{"missing-state"};
constexpr Rule kHeapBounds{"heap-bounds"};
constexpr Rule kMocs{"mocs"};
constexpr Rule kVfeRange{"vfe-range"};
constexpr Rule kUrbSize{"urb-size"};
constexpr Rule kScratchSize{"scratch-size"};
constexpr Rule kSlmSize{"slm-size"};
constexpr Rule kSlmSetUp{"slm-set-up"};
constexpr Rule kBarrierMode{"barrier-mode"};
constexpr Rule kGroupSize{"group-size"};
constexpr Rule kExecutionMask{"execution-mask"};
constexpr Rule kPayloadSize{"payload-size"};
constexpr Rule kUnsetPayload{"unset-payload", Severity::Warning};
constexpr Rule kBindingTableRange{"binding-table-range"};

constexpr Rule kPipeControlBits{"pipe-control-bits"};
constexpr Rule kPostSyncWithoutStall{"post-sync-without-stall"};
constexpr Rule kComputeEngineBits{"compute-engine-bits", Severity::Warning};
constexpr Rule kLoneStall{"lone-stall", Severity::Warning};
constexpr Rule kConstantInvalidate{"constant-invalidate", Severity::Warning};

constexpr Rule kMissingStall{"missing-stall"};
constexpr Rule kMissingFlush{"missing-flush", Severity::Warning};
constexpr Rule kSignalBeforeFlush{"signal-before-flush", Severity::Warning};
constexpr Rule kAliasedWrite{"aliased-write"};
constexpr Rule kStaleConstantCache{"stale-constant-cache"};
constexpr Rule kStaleTextureCache{"stale-texture-cache", Severity::Warning};
constexpr Rule kStaleStateCache{"stale-state-cache"};
constexpr Rule kStaleInstructionCache{"stale-instruction-cache"};

// Linux lets these pass.
constexpr Rule kUnsnoopedMemory{"unsnooped-memory", Severity::Warning};
constexpr Rule kSharedPageTable{"shared-page-table", Severity::Warning};
constexpr Rule kBeyondBar{"beyond-bar"};
constexpr Rule kForeignObject{"foreign-object"};
constexpr Rule kUnfencedBind{"unfenced-bind", Severity::Warning};

}  // namespace rule
}  // namespace zeppole::sim
