#!/usr/bin/env bash
# Uses wycl as a stranger would, outside the checkout, from its packages. With --all, also without
# default features, from a git URL, on wgpu 30 alone and through `cargo install`.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD
target=${CARGO_TARGET_DIR:-$checkout/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$work}

# What is built below verifies the packages, and shares one build of wgpu.
cargo package --quiet --workspace --no-verify --allow-dirty --target-dir "$work/packaged" \
    --exclude={wycl-api,wycl-bench,wycl-js,wycl-platforms,wycl-tests,wycl-web,xtask}
mkdir "$work/packages"
echo "[patch.crates-io]" >"$work/patch.toml"
for package in "$work"/packaged/package/*.crate; do
    tar -xzmf "$package" -C "$work/packages"
    folder=$work/packages/$(basename "$package" .crate)
    for file in README.md LICENSE-MIT LICENSE-APACHE; do
        [[ $(wc -l <"$folder/$file") -gt 2 ]] || { echo "$package lacks $file" >&2; exit 1; }
    done
    name=${folder##*/}
    echo "${name%-*} = { path = '$folder' }" >>"$work/patch.toml"
    # It pins the siblings' copies in a registry, where they are not yet.
    rm "$folder/Cargo.lock"
done

git ls-files -z --cached --others --exclude-standard | tar -cf "$work/tree.tar" --null -T - --ignore-failed-read
git init --quiet "$work/repository"
tar -xf "$work/tree.tar" -C "$work/repository"
git -C "$work/repository" add --all
git -C "$work/repository" -c user.name=check -c user.email=check@example.invalid commit --quiet --message=copy

export CARGO_TARGET_DIR=$target/outside CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
# Each run builds wycl's crates under new paths, whose products nothing would use again.
rm -rf "$CARGO_TARGET_DIR"/debug/{deps,.fingerprint}/{libwycl,wycl,newcomer}*
cd "$work"

# Usage: run_newcomer SOURCE DEPENDENCIES [CARGO_OPTION...]
run_newcomer() {
    rm -rf newcomer
    cargo new --quiet --vcs none newcomer
    cp "$checkout/tests/outside/$1" newcomer/src/main.rs
    cp "$checkout/Cargo.lock" newcomer
    echo "wycl = $2" >>newcomer/Cargo.toml
    cargo run --quiet --manifest-path newcomer/Cargo.toml "${@:3}"
}
run_newcomer main.rs '"0.2"' --config patch.toml
[[ ${1:-} == --all ]] || exit 0
run_newcomer main.rs '{ version = "0.2", default-features = false }' --config patch.toml
run_newcomer main.rs "{ git = 'file://$work/repository' }"
run_newcomer on_wgpu_30.rs '{ package = "wycl-core", version = "0.2", features = ["wgpu30"] }
wgpu = "30"
pollster = "1"' --config patch.toml
tree=$(cargo tree --quiet --manifest-path newcomer/Cargo.toml --config patch.toml)
[[ $tree == *"wgpu v30."* && $tree != *" v31."* ]] || { echo "wgpu 30 is not alone in $tree" >&2; exit 1; }

cp "$checkout/Cargo.lock" packages/wycl-cli-*/
cargo install --quiet --debug --config patch.toml --root installed --path packages/wycl-cli-*/
[[ $(installed/bin/wycl reduce argmax "$checkout/tests/fixtures/clean.npy") == 5 ]]
echo "wycl works from its packages, from git, on wgpu 30 alone and as an installed command"
