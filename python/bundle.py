"""bundle.py FOLDER FILE...: copies a wheel's binaries, all that they need, and its licences.

Each library that they need gets a new name, so that it is never taken for a copy that another
package has loaded. It stays a file of its own, which a user can replace, as the LGPL asks.
"""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The libraries that every Linux system has, by the manylinux policy.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|z|gcc_s|stdc\+\+))\.so")
OURS = "libplait"


def run_tool(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def find_needs(file: Path) -> dict[str, Path]:
    """The non-system libraries that `file` loads, directly or indirectly."""
    found = re.findall(r"(\S+) => (/.*) \(0x", run_tool("ldd", file))
    return {name: Path(path).resolve() for name, path in found if not SYSTEM.match(name)}


def rename(name: str) -> str:
    stem = name.partition(".so")[0]
    return f"{stem}.so" if stem.startswith(OURS) else name.replace(".so", "-plait.so", 1)


def copy(file: Path, to: Path, needs: dict[str, Path]) -> None:
    shutil.copy(file, to)
    direct = run_tool("patchelf", "--print-needed", to).split()
    if changes := [
        word
        for name in direct
        if name in needs
        for word in ("--replace-needed", name, rename(name))
    ]:
        run_tool("patchelf", *changes, to)
    if ".so" in to.name:
        run_tool("patchelf", "--set-soname", to.name, to)
    run_tool("patchelf", "--set-rpath", "$ORIGIN", to)


def find_debian_notices(library: Path) -> tuple[str, list[Path]]:
    package = run_tool("dpkg-query", "--search", f"*/{library.parent.name}/{library.name}").split(
        ":"
    )[0]
    source = run_tool(
        "dpkg-query", "--show", "-f", "${source:Package} ${source:Version}\n", package
    )
    notice = Path("/usr/share/doc", package, "copyright")
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text(errors="replace"))
    return source.splitlines()[0], [notice, *map(Path, cited)]


def find_rpm_notices(library: Path) -> tuple[str, list[Path]]:
    source = run_tool("rpm", "--query", "--file", "--queryformat", "%{SOURCERPM}", library)
    notices = run_tool("rpm", "--query", "--file", "--licensefiles", library)
    return source, [*map(Path, notices.splitlines())]


def copy_notices(library: Path, folder: Path) -> str:
    """Returns the name and version of the library's source package."""
    try:
        find = find_debian_notices if shutil.which("dpkg-query") else find_rpm_notices
        source, notices = find(library)
    except (OSError, subprocess.CalledProcessError):
        source, notices = "", []
    notices = [notice for notice in notices if notice.is_file()]
    if not notices:
        print(f"warning: no licence was found for {library}: do not publish this wheel")
        return "unknown: add its licence before passing this wheel on"
    folder.mkdir(parents=True, exist_ok=True)
    for notice in notices:
        shutil.copyfile(notice, folder / notice.name)
    return source


def main(folder: Path, *files: Path) -> None:
    needs = {name: path for file in files for name, path in find_needs(file).items()}
    copies = {file.name: file for file in files} | {rename(name): needs[name] for name in needs}
    licenses = folder / "licenses"
    licenses.mkdir(parents=True)

    def add(name: str) -> str:
        copy(copies[name], folder / name, needs)
        if name.startswith((OURS, "plait")):
            return ""
        notices = licenses / name.partition(".so")[0]
        return f"{name}: {copy_notices(copies[name].resolve(), notices)}\n"

    with ThreadPoolExecutor() as threads:
        sources = "".join(threads.map(add, sorted(copies)))
    heading = "Each library's licence is in the folder of its name. Their source packages:"
    (licenses / "README").write_text(f"{heading}\n\n{sources}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
