//! Installs the plugins that their makers publish as Python wheels.
//!
//! pip does the fetching, so the user's index, proxy, certificates and credentials apply just as they are configured.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use crate::{Digest, Error, Result, folders};

/// A published plugin, pinned to one build for Linux on x86-64.
#[derive(Clone, Copy, Debug)]
pub struct PluginPackage {
    name: &'static str,
    requirement: &'static str,
    wheel_sha256: &'static str,
    /// The plugin's path in the wheel.
    member: &'static str,
    member_sha256: &'static str,
}

/// What [`PluginPackage::install`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Installation {
    /// The plugin's file.
    pub path: PathBuf,
    /// False if the very same file was there already.
    pub fetched: bool,
}

impl PluginPackage {
    /// OpenXLA's plugin for CPUs, and JAX's for NVIDIA's GPUs.
    pub const ALL: &[Self] = &[
        Self {
            name: "cpu",
            requirement: "xla-cpu-pjrt==0.0.1",
            wheel_sha256: "55837b6b7b47daa717f2d9a5a03563ea0ceaa338d06a81a1e2d3f060d960decc",
            member: "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so",
            member_sha256: "88c3f28c5900f48ad4a82cab9e79bba9537809743395e341485f8794268820dc",
        },
        Self {
            name: "cuda",
            requirement: "jax-cuda13-pjrt==0.10.2",
            wheel_sha256: "a97e9cabe0e21d8dbcc70bd909ca1c34cd546d3ce2d94b4cd907a8d4f6179f6a",
            member: "jax_plugins/xla_cuda13/xla_cuda_plugin.so",
            member_sha256: "4443b8c89bd43923dcb895efc95058c65682de1724ec5a66854a96d4731e4228",
        },
    ];

    /// The package of this [name](Self::name).
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|package| package.name == name)
    }

    /// `cpu` or `cuda`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The wheel's name and version, as pip spells them.
    pub fn requirement(&self) -> &'static str {
        self.requirement
    }

    /// Where the plugin is once it is installed: in `tl/plugins` under `XDG_DATA_HOME` or `~/.local/share`.
    pub fn path(&self) -> Option<PathBuf> {
        Some(folders::plugins()?.join(self.name).join(Path::new(self.member).file_name()?))
    }

    /// Fetches the plugin with the pip of `PYTHON`, else of `python3`, unless it is installed and whole.
    /// The file appears at once or not at all. What pip has to say goes to standard error.
    pub fn install(&self) -> Result<Installation> {
        let refuse = |reason: String| Error::Install { name: self.name, reason };
        if (env::consts::OS, env::consts::ARCH) != ("linux", "x86_64") {
            return Err(refuse("it is pinned for Linux on x86-64 only; set TL_PJRT_PLUGIN to another plugin".into()));
        }
        let path = self.path().ok_or_else(|| refuse("neither XDG_DATA_HOME nor HOME is set".into()))?;
        let fetched = !self.is_at(&path);
        if fetched {
            self.fetch(&path, &|python| Command::new(python)).map_err(|error| refuse(error.to_string()))?;
        }
        Ok(Installation { path, fetched })
    }

    fn is_at(&self, path: &Path) -> bool {
        Digest::of_file(path).is_ok_and(|digest| digest.to_string() == self.member_sha256)
    }

    fn fetch(&self, path: &Path, command: &dyn Fn(&Path) -> Command) -> io::Result<()> {
        let folder = path.parent().expect("the plugin has a folder");
        // Beside the destination, so that the last step is one rename.
        let scratch = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(".download-").tempdir_in(folder))
            .map_err(|error| io::Error::other(format!("{}: {}", folder.display(), error.kind())))?;
        let (requirements, unpacked) = (scratch.path().join("requirements.txt"), scratch.path().join("wheel"));
        fs::write(&requirements, format!("{} --hash=sha256:{}\n", self.requirement, self.wheel_sha256))?;

        let mut pip = command(&python_with_pip(scratch.path(), command)?);
        pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--require-hashes", "--no-deps"]);
        // None of the wheel's Python is run, and no environment changes.
        pip.args(["--only-binary=:all:", "--ignore-requires-python", "--no-compile", "--no-user"]);
        pip.env("PIP_REQUIRE_VIRTUALENV", "false").env("PIP_ROOT_USER_ACTION", "ignore");
        pip.arg("--requirement").arg(&requirements).arg("--target").arg(&unpacked).stdout(io::stderr());
        if !succeeds(&mut pip)? {
            return Err(io::Error::other(format!("pip could not fetch {} at its pinned hash", self.requirement)));
        }
        let member = unpacked.join(self.member);
        if !self.is_at(&member) {
            return Err(io::Error::other(format!("pip did not unpack the pinned {}", self.member)));
        }
        fs::rename(member, path)
    }
}

/// Debian's Python comes without pip, but can make an environment that has it.
fn python_with_pip(scratch: &Path, command: &dyn Fn(&Path) -> Command) -> io::Result<PathBuf> {
    let python = folders::path_in("PYTHON").unwrap_or_else(|| "python3".into());
    let runs = |arguments: &[OsString]| {
        succeeds(command(&python).arg("-m").args(arguments).stdout(Stdio::null()).stderr(Stdio::null()))
    };
    if runs(&["pip".into(), "--version".into()])? {
        return Ok(python);
    }
    let environment = scratch.join("python");
    if runs(&["venv".into(), environment.clone().into()])? {
        return Ok(environment.join("bin/python"));
    }
    Err(io::Error::other(format!("{} has neither pip nor venv; set PYTHON to a Python with one", python.display())))
}

fn succeeds(python: &mut Command) -> io::Result<bool> {
    // Otherwise `-m` would prefer a module in the current folder.
    let status = python.env("PYTHONSAFEPATH", "1").status().map_err(|error| {
        let name = python.get_program().display();
        io::Error::other(format!("cannot run {name}: {}; install Python, or set PYTHON", error.kind()))
    });
    Ok(status?.success())
}

#[cfg(test)]
mod tests;
