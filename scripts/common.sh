# Shared by the scripts in this folder; each sources it.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=${PYTHON:-python3}
# Where in a prefix `install` lists its files.
manifest=lib/cmake/tl/installed-files.txt

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "error: $*"
    exit 1
}

have() { command -v "$1" >/dev/null; }

# Prints the path of the shared library $2 that the program $1 loads.
loaded_library() { ldd "$1" | sed -n "s/^\s*$2[.-].* => \(.*\) (0x.*/\1/p"; }

# Prints the first part that the LLVM of the given llvm-config lacks, or nothing if it is whole.
llvm_lacks() {
    [[ $("$1" --version 2>/dev/null) == 22.* ]] || { echo "version 22"; return; }
    local bin lib include part
    { read -r bin; read -r lib; read -r include; } < <("$1" --bindir --libdir --includedir)
    for part in "$include/llvm-c/Core.h" "$include/mlir-c/IR.h" "$lib/libMLIR.so" "$lib/libMLIRCAPIIR.a" \
        "$lib/libclang.so" "$bin/mlir-tblgen" "$bin/mlir-opt" "$bin/FileCheck" "$bin/lit"; do
        [[ -e $part ]] || { echo "$part"; return; }
    done
    # The shim needs the compiler that built MLIR; dialect/build/main.rs says why.
    if [[ ! -e $bin/clang++ ]] && grep -qF 'IsTerminator<Empty>' "$lib/libMLIRIR.a"; then
        echo "$bin/clang++"
        return
    fi
    # llvm-config lists the libraries it was built with, whether or not their package is installed.
    if [[ $("$1" --link-static --libnames 2>/dev/null) == *Polly* && ! -e $lib/libPolly.a ]]; then
        echo "$lib/libPolly.a"
    fi
}

# Prints the llvm-config of an LLVM 22 with MLIR, or fails silently. LLVM_CONFIG is never overruled.
find_llvm() {
    local candidates=(llvm-config-22 llvm-config) candidate
    [[ -z ${LLVM_CONFIG:-} ]] || candidates=("$LLVM_CONFIG")
    for candidate in "${candidates[@]}"; do
        if [[ -z $(llvm_lacks "$candidate") ]]; then
            command -v "$candidate"
            return
        fi
    done
    return 1
}
