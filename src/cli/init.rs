//! `cuspec init`.

use std::path::PathBuf;

use include_dir::{Dir, File, include_dir};

use super::exit::{Error, Exit};
use super::output::{self, Saved, save_new};
use super::selection::{DEFAULT_PATH, as_argument};
use crate::os::paths::with_slashes;
use crate::results::text::command_line;

static SPECS: Dir = include_dir!("$CARGO_MANIFEST_DIR/specs");

#[derive(clap::Args)]
pub struct InitCommand {
    /// The folder in which to make specs/, unless it has that name itself
    /// [default: the working directory]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl InitCommand {
    pub fn execute(self) -> Result<Exit, Error> {
        let mut folder = self.folder.unwrap_or_default();
        if !folder.ends_with(DEFAULT_PATH) {
            folder.push(DEFAULT_PATH);
        }
        let (mut written, mut kept, mut lines) = (0, 0, vec![]);
        for file in files(&SPECS) {
            let path = folder.join(file.path());
            let saved = save_new(&path, file.contents())?;
            written += usize::from(saved == Saved::Now);
            kept += usize::from(saved != Saved::Now);
            if saved == Saved::OtherKept {
                lines.push(format!(
                    "kept {}, which differs from this version's",
                    path.display()
                ));
            }
        }
        let shown = with_slashes(&folder);
        let kept = match kept {
            0 => String::new(),
            _ => format!(", and kept {kept} that were there"),
        };
        let command = command_line(["cuspec", &as_argument(&shown)]);
        lines.push(format!(
            "wrote {written} files in {shown}{kept}; run them with `{command}`"
        ));
        output::lines(lines)?;
        Ok(Exit::Success)
    }
}

fn files<'a>(folder: &Dir<'a>) -> Vec<&'a File<'a>> {
    folder
        .files()
        .chain(folder.dirs().flat_map(files))
        .collect()
}
