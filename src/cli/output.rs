//! What commands write: standard output and standard error, either of which may have been closed,
//! and new files.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::exit::Error;
use crate::spec::{Diagnostic, Source};

/// Prints to standard output. A reader that has left, as `head` does, is no error.
pub fn lines(lines: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = lines
        .into_iter()
        .try_for_each(|line| writeln!(out, "{line}"));
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Prints to standard error.
pub fn complain(text: &str) {
    _ = writeln!(anstream::stderr(), "{text}");
}

pub fn warn(text: &str) {
    complain(&format!("warning: {text}"));
}

pub fn mistakes(source: &Source, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        complain(&(diagnostic.render("spec", source) + "\n"));
    }
}

#[derive(PartialEq)]
pub enum Saved {
    Now,
    /// The file was there, with the same contents.
    Already,
    OtherKept,
}

/// Writes a file and its folders, unless the file exists.
pub fn save_new(path: &Path, contents: &[u8]) -> Result<Saved, Error> {
    let failed = |error| Error::usage(format!("cannot write {}: {error}", path.display()));
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .map_err(failed)?;
    let is_same = || path.is_file() && fs::read(path).is_ok_and(|old| old == contents);
    match File::create_new(path) {
        Ok(mut file) => {
            // A half-written file would be kept the next time.
            let written = file
                .write_all(contents)
                .inspect_err(|_| _ = fs::remove_file(path));
            written.map(|()| Saved::Now).map_err(failed)
        }
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(failed(error)),
        Err(_) if is_same() => Ok(Saved::Already),
        Err(_) => Ok(Saved::OtherKept),
    }
}
