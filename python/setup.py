"""Builds libtacho from the checkout into the package, and tags the wheel for any Python 3 on this platform."""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

CHECKOUT = Path(__file__).resolve().parent.parent


class BuildWithGo(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        return os.path.join(*fullname.split(".")) + ".so"

    def build_extension(self, ext: Extension) -> None:
        # With the flags and the output of capi/Makefile, Go finds nothing to do after make.
        library = CHECKOUT / "capi" / "build" / "libtacho.so"
        build = ["go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s", "-o", str(library)]
        subprocess.run(build, cwd=CHECKOUT / "capi", env={**os.environ, "CGO_ENABLED": "1"}, check=True)
        installed = Path(self.get_ext_fullpath(ext.name))
        installed.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, installed)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(ext_modules=[Extension("tacho.libtacho", [])], cmdclass={"build_ext": BuildWithGo, "bdist_wheel": WheelForAnyPython})
