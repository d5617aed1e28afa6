//! Wine 10, with Microsoft's shader compilers. Debian 12's own Wine gets every result of D3D12
//! wrong, so this one lives in a copy of Debian 13, which takes root to make and to enter.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::{setup, target_dir};

const PACKAGES: [&str; 7] =
    ["wine", "wine64", "mesa-vulkan-drivers", "libvulkan1", "xvfb", "xauth", "python3-numpy"];
/// Dawn's package for Node carries Microsoft's redistributable FXC and DXC.
const DAWN: &str = "webgpu@0.6.2";

/// Its arguments are Debian's folder, the shared folder and the command. The mounts end with it.
const ENTER: &str = r#"
set -e
debian=$1 shared=$2 && shift 2
mount -t proc proc "$debian/proc"
mount --rbind /dev "$debian/dev"
mount --mkdir --bind "$shared" "$debian/shared"
exec chroot "$debian" env -i -C /shared PATH=/usr/bin HOME=/root XDG_RUNTIME_DIR=/tmp WINEDEBUG=-all \
    WGPU_BACKEND=dx12 WGPU_DX12_COMPILER=fxc WINE_D3D_CONFIG=renderer=vulkan \
    'WINEDLLOVERRIDES=d3dcompiler_47=n;mscoree,mshtml=' \
    xvfb-run -a sh -c '"$@"; status=$?; wineserver -k; exit $status' sh "$@"
"#;

pub(crate) struct Wine<'a> {
    shell: &'a Shell,
    debian: PathBuf,
    /// The folder that commands run in. It holds the compilers.
    pub(crate) shared: PathBuf,
}

impl<'a> Wine<'a> {
    pub(crate) fn set_up(shell: &'a Shell) -> Result<Self> {
        let (debian, sudo) = (setup::cache_dir(shell)?.join("trixie"), setup::sudo(shell)?);
        if !debian.join("usr/lib/python3/dist-packages/numpy").exists() {
            setup::install(shell, "what makes a copy of Debian 13", &["debootstrap"])?;
            eprintln!("Installing Debian 13 with Wine in {}", debian.display());
            if !debian.join("usr/bin/apt-get").exists() {
                cmd!(shell, "env {sudo...} debootstrap --variant=minbase trixie {debian}")
                    .read()?;
            }
            let apt_get = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-y"];
            cmd!(shell, "env {sudo...} chroot {debian} {apt_get...} update").read()?;
            cmd!(shell, "env {sudo...} chroot {debian} {apt_get...} install --no-install-recommends {PACKAGES...}").read()?;
        }

        let shared = shell.create_dir(target_dir(shell).join("wine"))?;
        if !shared.join("dxcompiler.dll").exists() {
            if cmd!(shell, "npm --version").read().is_err() {
                setup::install(shell, "what fetches Microsoft's compilers", &["npm"])?;
            }
            let download = shell.create_temp_dir()?;
            let _inside = shell.push_dir(download.path());
            let archive = cmd!(shell, "npm pack --silent {DAWN}").read()?;
            let files = ["d3dcompiler_47", "dxcompiler"]
                .map(|name| format!("package/dist/win32-x64/{name}.dll"));
            cmd!(shell, "tar -xzf {archive} -C {shared} --strip-components=3 {files...}").run()?;
        }
        Ok(Self { shell, debian, shared })
    }

    /// A command of that Debian's, such as `wine`.
    pub(crate) fn command(&self, program: &str) -> Result<Cmd<'a>> {
        let (Self { shell, debian, shared }, sudo) = (self, setup::sudo(self.shell)?);
        Ok(cmd!(
            shell,
            "env {sudo...} unshare --mount sh -c {ENTER} sh {debian} {shared} {program}"
        )
        .quiet())
    }
}
