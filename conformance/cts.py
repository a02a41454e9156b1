"""The Khronos OpenCL conformance suite, from a folder in which it is already built."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from conformance.suites import Missing, Test, Verdict, first_match
from tools import simulated

# Each program below test_conformance/, with the flags of its reduced mode.
PROGRAMS = {
    "computeinfo": "computeinfo/test_computeinfo",
    "basic": "basic/test_basic",
    "api": "api/test_api",
    "compiler": "compiler/test_compiler",
    "buffers": "buffers/test_buffers",
    "events": "events/test_events",
    "atomics": "atomics/test_atomics",
    "profiling": "profiling/test_profiling",
    "commonfns": "commonfns/test_commonfns",
    "geometrics": "geometrics/test_geometrics",
    "relationals": "relationals/test_relationals",
    "vectors": "vectors/test_vectors",
    "printf": "printf/test_printf",
    "mem_host_flags": "mem_host_flags/test_mem_host_flags",
    "multiple_device_context": "multiple_device_context/test_multiples",
    "device_partition": "device_partition/test_device_partition",
    "device_timer": "device_timer/test_device_timer",
    "generic_address_space": "generic_address_space/test_generic_address_space",
    "non_uniform_work_group": "non_uniform_work_group/test_non_uniform_work_group",
    "workgroups": "workgroups/test_workgroups",
    "subgroups": "subgroups/test_subgroups",
    "svm": "SVM/test_svm",
    "c11_atomics": "c11_atomics/test_c11_atomics -internalIterations 10 -maxDeviceThreads 64",
    "thread_dimensions": "thread_dimensions/test_thread_dimensions -n 64 -b 1048576",
    "allocations": "allocations/test_allocations single 1%",
    "contractions": "contractions/test_contractions",
    "integer_ops": "integer_ops/test_integer_ops",
    "select": "select/test_select -w -[4096]",
    "half": "half/test_half -w -[4096]",
    "conversions": "conversions/test_conversions -w -[4096]",
    "math": "math_brute_force/test_bruteforce -w -[512]",
    "math_double": "math_brute_force/test_bruteforce -w -[8192] -f -r",
    "image_info": "images/clGetInfo/test_cl_get_info",
    "image_methods": "images/kernel_image_methods/test_kernel_image_methods small_images",
    "image_streams": "images/kernel_read_write/test_image_streams small_images",
    "image_samplerless": "images/samplerlessReads/test_samplerless_reads small_images",
    "image_copy": "images/clCopyImage/test_cl_copy_images small_images",
    "image_read_write": "images/clReadWriteImage/test_cl_read_write_images small_images",
    "image_fill": "images/clFillImage/test_cl_fill_images small_images",
    "spirv_new": "spirv_new/test_spirv_new",
    "cxx_for_opencl": "extensions/cl_ext_cxx_for_opencl/test_cl_ext_cxx_for_opencl",
    "command_buffer": "extensions/cl_khr_command_buffer/test_cl_khr_command_buffer",
}

# These size their data by the device's memory, so they are shown a device with less.
SIZED_BY_MEMORY = r"basic/(imagedim_|bufferreadwriterect)|integer_ops/(quick|vector_scalar)"
SMALL_ALLOCATION = 1 << 20

# These take minutes, so each is cut into one test for each channel type, which can be sampled.
SPLIT_BY_CHANNEL_TYPE = ("image_streams/3D", "image_streams/2Darray")
CHANNEL_TYPES = """CL_HALF_FLOAT CL_FLOAT CL_UNORM_INT8 CL_UNORM_INT16 CL_SNORM_INT8 CL_SNORM_INT16
    CL_SIGNED_INT8 CL_SIGNED_INT16 CL_SIGNED_INT32
    CL_UNSIGNED_INT8 CL_UNSIGNED_INT16 CL_UNSIGNED_INT32""".split()

# The second part covers tests that give up for want of a feature, and still print "passed".
SKIPPED = (r" test not supported$| skipped \(requires|^SKIPPED |"
           r"SVM_ATOMICS not supported|^Device partition type .* Skipping test|"
           r"^conversions\.\.\.\nconversions passed|"
           r"(?:Skipping (?:test|double because)|test not (?:run|executed)|NATIVE_KERNEL).*\n+"
           r"\S+ passed$")


def judge(output: str) -> Verdict:
    if re.search(r"^FAILED |FAILED$", output, re.MULTILINE):
        return "fail", first_match(r"ERROR|[Ee]rror|[Ff]ailed|FAILED", output)
    if re.search(SKIPPED, output, re.MULTILINE):
        return "skip", ""
    if "Testing single precision? NO" in output and " fp64 " not in output:
        return "skip", ""
    if re.search(r"^PASSED ", output, re.MULTILINE):
        return "pass", ""
    return "fail", "it printed no verdict"


def test_names(program: Path) -> list[str]:
    if program.name == "test_conversions":
        types = "uchar char ushort short uint int float double ulong long".split()
        return [f"{to}{saturate}{rounding}_{source}" for to in types for source in types
                for saturate in ("", "_sat") if not (saturate and to in ("float", "double"))
                for rounding in ("", "_rte", "_rtp", "_rtn", "_rtz")]
    # Some programs look for a device before they read their arguments.
    command = [str(program), "-p" if program.name == "test_bruteforce" else "-h"]
    output = simulated.run("zeppole", command, timeout=60, simulator=["--no-exec"]).output
    heading = r"(?:Test|Math function) names.*:$|-h\tHelp$|on the default device$"
    names = re.split(heading, output, 1, re.MULTILINE)[1:]
    return re.findall(r"^\t+(\S+)$", "".join(names), re.MULTILINE)


def tests(folder: Path) -> Iterator[Test]:
    """One test for each name in each program that is built, so a crash loses only that one."""
    root = folder.resolve() / "test_conformance"
    if not root.is_dir():
        raise Missing(f"{folder} is not a build folder of the OpenCL-CTS")
    for suite, line in PROGRAMS.items():
        path, *flags = line.split()
        program = root / path
        if suite == "spirv_new":
            flags += ["--spirv-binaries-path", str(program.parent / "spirv_bin")]
        for name in test_names(program) if program.exists() else []:
            small = re.match(SIZED_BY_MEMORY, f"{suite}/{name}")
            env = simulated.interposed(max_alloc=SMALL_ALLOCATION) if small else {}
            split = f"{suite}/{name}" in SPLIT_BY_CHANNEL_TYPE
            for words in ([name, kind] for kind in CHANNEL_TYPES) if split else [[name]]:
                yield Test(f"cts/{suite}/{'-'.join(words)}", [str(program), *words, *flags], judge,
                           must_launch=False, env=env)


def table(chosen: list[Test], outcome_of: Callable[[Test], str | None]) -> str:
    """The totals of each suite, as Markdown. A test that ran out of time counts as not run."""
    columns = {"pass": "pass", "skip": "skip", "partial": "partial", "timeout": "not run",
               None: "not run"}
    totals: dict[str, Counter[str]] = {}
    for test in chosen:
        counts = totals.setdefault(test.name.split("/")[1], Counter())
        counts[columns.get(outcome_of(test), "fail")] += 1
    kinds = ("pass", "fail", "skip", "partial", "not run")
    rows = [["Suite", "Flags", *map(str.capitalize, kinds)], ["---"] * 2 + ["--:"] * len(kinds)]
    for suite, counts in totals.items():
        rows.append([suite, PROGRAMS[suite].partition(" ")[2], *(str(counts[k]) for k in kinds)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
