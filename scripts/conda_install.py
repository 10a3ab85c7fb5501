"""Installs programs from conda-forge into a folder, with no conda. Usage: conda_install.py FOLDER SPEC..."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, *specs: str) -> None:
    packages = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
