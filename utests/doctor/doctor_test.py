# type: ignore
"""Installs into a temporary folder, breaks one thing at a time, and asks zeppole-doctor."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
# Root opens whatever it likes.
AS_USER = "setpriv --reuid 65534 --regid 65534 --clear-groups" if os.geteuid() == 0 else ""
GPU = '"$ZEPPOLE_SIM_ROOT"/sys/devices/pci0000:00/0000:00:02.0'
NODE = '"$ZEPPOLE_SIM_ROOT"/dev/dri/renderD128'


def install(prefix, **variables):
    # A plain install would overwrite the build's record of what was really installed.
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "install.cmake")
        script.write_text(f"include([[{BUILD}/packaging/cmake_install.cmake]])\n"
                          'message("${CMAKE_INSTALL_MANIFEST_FILES}")')
        result = subprocess.run(
            [os.environ.get("CMAKE", "cmake"), f"-DCMAKE_INSTALL_PREFIX={prefix}", "-P", script],
            env={**os.environ, "DESTDIR": "", **variables}, check=True, capture_output=True,
            text=True)
    return result.stderr.strip().split(";")


class Doctor(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(dir="/tmp"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.folder.chmod(0o777)
        cls.prefix = cls.folder / "a prefix"
        install(cls.prefix)
        cls.driver = next(cls.prefix.rglob("libzeppole.so"))

    def doctor(self, damage=":", options="--no-self-test", **variables):
        env = {"PATH": f"{self.prefix}/bin:{os.defpath}", "HOME": str(self.folder),
               "OPENCL_VENDOR_PATH": f"{self.prefix}/etc/OpenCL/vendors", **variables}
        result = subprocess.run([*AS_USER.split(), "zeppole-sim", "--fatal-warnings", "--", "sh",
                                 "-ec", f"{damage}; zeppole-doctor {options}"],
                                env=env, capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    def assert_fault(self, pattern, *arguments, **variables):
        status, output = self.doctor(*arguments, **variables)
        self.assertEqual(status, 1, output)
        self.assertRegex(output, "FAULT .*" + pattern)
        return output

    def test_every_step_passes(self):
        status, output = self.doctor(options="", ZEPPOLE_FP64="1")
        self.assertEqual(status, 0, output)
        for step in self.doctor(options="--list-steps")[1].split():
            self.assertRegex(output, rf"ok +{step} ")

    def test_the_fix_registers_the_driver(self):
        vendors = str(self.folder / "vendors")
        output = self.assert_fault("names Zeppole\n", OPENCL_VENDOR_PATH=vendors)
        fix = re.search("fix: (.*)", output)[1].replace("sudo ", "")
        self.assertEqual(self.doctor(fix, OPENCL_VENDOR_PATH=vendors)[0], 0)

    def test_a_variable_hides_the_driver(self):
        self.assert_fault("\n.*unset OCL_ICD_VENDORS", OCL_ICD_VENDORS="intel.icd")

    def test_a_stale_registration(self):
        icd = self.folder / "stale.icd"
        icd.write_text("/gone/libzeppole.so\n")
        self.assert_fault("/gone/libzeppole.so: No such file.*\n.*tee", OCL_ICD_VENDORS=str(icd))

    def with_compiler(self, name, script):
        """A copy of the driver, beside a compiler that is this script."""
        for part in "bin", "lib":
            (self.folder / name / part).mkdir(parents=True)
        if script:
            compiler = self.folder / name / "bin/zeppolec"
            compiler.write_text(f"#!/bin/sh\n{script}\n")
            compiler.chmod(0o755)
        return {"OCL_ICD_VENDORS": shutil.copy(self.driver, self.folder / name / "lib")}

    def test_a_missing_compiler(self):
        self.assert_fault("zeppolec does not start", **self.with_compiler("missing", None))

    def test_a_step_that_fails(self):
        self.assert_fault("store +failed\n(.*\n)*.*the build failed", ":", "--step store",
                          **self.with_compiler("mute", "exit"))

    def test_a_step_that_hangs(self):
        self.assert_fault("store +did not end in time", ":", "--step store --timeout 1",
                          **self.with_compiler("slow", '[ "$1" = --help ] || exec /bin/sleep 3'))

    def test_a_cache_that_cannot_be_written(self):
        self.assert_fault("cache .* cannot be written.*\n.*chown", 'mkdir -m 500 "$HOME/locked"',
                          ZEPPOLE_CACHE_DIR=str(self.folder / "locked"))

    def test_an_unknown_gpu(self):
        output = self.assert_fault("no GPU that Zeppole supports", f"echo 0x0166 >{GPU}/device")
        self.assertIn("8086:0166", output)

    def test_no_kernel_driver(self):
        self.assert_fault("no kernel driver", f"rm {GPU}/driver")

    def test_another_kernel_driver(self):
        self.assert_fault("vfio-pci holds it.*\n.*echo i915", f"ln -sfn vfio-pci {GPU}/driver")

    def test_no_render_node(self):
        self.assert_fault("No such file.*\n.*--device /dev/dri/renderD128", f"rm {NODE}")

    def test_no_permission(self):
        self.assert_fault("you may not open.*\n.*chmod 660", f"chmod 0 {NODE}")

    def test_wrong_options(self):
        for options in "--step none", "--timeout 0", "--timeout 1s", "--what", "word":
            self.assertEqual(self.doctor(options=options)[0], 2, options)

    def test_man_pages_have_every_option(self):
        for program in (self.prefix / "bin").iterdir():
            page = (self.prefix / f"share/man/man1/{program.name}.1").read_text().replace("\\", "")
            usage = subprocess.check_output([program, "--help"], text=True)
            for option in re.findall(r"--[a-z][-a-z]+", usage):
                self.assertIn(option, page, program.name)

    def test_destdir_and_manifest(self):
        stage = self.folder / "stage"
        manifest = install("/usr/local", DESTDIR=str(stage))
        files = {f"/{p.relative_to(stage)}" for p in stage.rglob("*") if not p.is_dir()}
        self.assertEqual(files, set(manifest))
        driver = (stage / "etc/OpenCL/vendors/zeppole.icd").read_text().strip()
        self.assertIn(driver, files)
        self.assertTrue((stage / "usr/local/bin/zeppolec").exists())


if __name__ == "__main__":
    unittest.main()
