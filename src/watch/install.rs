//! The private folder from which a watched program loads the shim as its `libcuda.so.1`.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use object::read::elf::{ElfFile64, Sym};
use object::{Endianness, Object, ObjectSection, ObjectSymbol};
use rustix::fs::StatVfsMountFlags;
use tempfile::TempDir;

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim.so"));
/// The length of each of `build.rs`'s placeholders.
const PLACEHOLDER_BYTES: usize = 1000;

/// It is removed when this is dropped.
pub struct Installation(TempDir);

impl Installation {
    /// Writes a shim that stands in front of the `driver` file.
    pub fn new(driver: &Path, is_delaying: bool) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix("cuspec-watch-")
            .permissions(private)
            .tempdir()?;
        let path = folder.path();
        // The loader would pass over such a folder, and the program would run unwatched.
        let is_split = path.to_string_lossy().contains([':', ';', '$']);
        let mount_flags = rustix::fs::statvfs(path)?.f_flag;
        if is_split || mount_flags.contains(StatVfsMountFlags::NOEXEC) {
            let path = path.display();
            let why = format!("no library can be loaded from {path}; set TMPDIR");
            return Err(io::Error::other(why));
        }
        let installation = Self(folder);
        let mut shim = SHIM.to_vec();
        hide_absent_functions(&mut shim, &fs::read(driver)?).map_err(io::Error::other)?;
        fill_in(&mut shim, "cuspec-driver-path", driver)?;
        fill_in(&mut shim, "cuspec-folder-path", &installation.rings())?;
        if is_delaying {
            fill_in(&mut shim, "cuspec-purpose", Path::new("delay"))?;
        }
        fs::create_dir(installation.rings())?;
        fs::write(installation.libraries().join("libcuda.so.1"), shim)?;
        symlink("libcuda.so.1", installation.libraries().join("libcuda.so"))?;
        Ok(installation)
    }

    pub fn libraries(&self) -> &Path {
        self.0.path()
    }

    /// Where each process makes its ring.
    pub fn rings(&self) -> PathBuf {
        self.0.path().join("rings")
    }
}

fn fill_in(shim: &mut [u8], placeholder: &str, path: &Path) -> io::Result<()> {
    let text = [path.as_os_str().as_bytes(), b"\0"].concat();
    if text.len() > PLACEHOLDER_BYTES {
        let why = format!("{} is too long a path", path.display());
        return Err(io::Error::other(why));
    }
    for at in 0..shim.len() {
        if shim[at..].starts_with(placeholder.as_bytes()) {
            shim[at..at + text.len()].copy_from_slice(&text);
        }
    }
    Ok(())
}

/// Renames each export that the driver lacks, so that a program which looks for it finds none.
fn hide_absent_functions(shim: &mut [u8], driver: &[u8]) -> object::Result<()> {
    let driver = object::File::parse(driver)?;
    let defined = driver
        .dynamic_symbols()
        .filter(|symbol| !symbol.is_undefined());
    let present = HashSet::<&str>::from_iter(defined.flat_map(|symbol| symbol.name()));
    let file = ElfFile64::<Endianness>::parse(SHIM)?;
    let names = file
        .section_by_name(".dynstr")
        .and_then(|it| it.file_range());
    let (names, _) = names.expect("a shared library names its symbols");
    for symbol in file.dynamic_symbols() {
        if symbol.name()?.starts_with("cu") && !present.contains(symbol.name()?) {
            shim[names as usize + symbol.elf_symbol().st_name(file.endian()) as usize] = b'_';
        }
    }
    Ok(())
}
