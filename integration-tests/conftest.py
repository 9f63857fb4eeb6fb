"""An installed prefix, and other people's programs built against it, all outside the checkout."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest
from commands import BUILD, ROOT, run

# Keeps the tests out of the cache of the user who runs them.
os.environ["TL_CACHE_DIR"] = str(ROOT / "target/cache")


@pytest.fixture(scope="session")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """It has been moved since it was installed, to a name with a space."""
    folder = tmp_path_factory.mktemp("prefix")
    run(ROOT / "scripts/install", BUILD, folder / "first")
    return (folder / "first").rename(folder / "my tl")


@pytest.fixture(scope="session")
def build_project(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Callable[[Path], Path]:
    def build(source: Path) -> Path:
        folder = tmp_path_factory.mktemp(source.name)
        shutil.copytree(source, folder / "source")
        run("cmake", "-S", folder / "source", "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", folder / "build")
        return folder / "build"

    return build


@pytest.fixture(scope="session")
def hosts(build_project: Callable[[Path], Path]) -> Path:
    return build_project(ROOT / "integration-tests/hosts")
