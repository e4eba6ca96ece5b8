//! Finding spec files, and reading them however they were saved.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde::de::DeserializeOwned;

use super::{Diagnostic, Source, Span, limits, yaml};
use crate::os::paths::with_slashes;

/// The files named, and the spec files in the folders named, each once.
///
/// An entry that cannot be looked at, such as a link whose target is gone, may have been a spec or a
/// folder of them. It is listed too, so that reading it gives the error a place in the report.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let mut files = vec![];
    for path in paths {
        match path.metadata() {
            Ok(found) if found.is_dir() => walk(path, &mut HashSet::new(), &mut files)?,
            Err(error)
                if !has_spec_extension(path) || !paths.iter().any(|other| other.exists()) =>
            {
                return Err(cannot_read(path, &error));
            }
            _ => files.push(path.clone()),
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

/// Links are followed, and each real folder is entered once, so that loops and diamonds end.
fn walk(
    folder: &Path,
    entered: &mut HashSet<PathBuf>,
    files: &mut Vec<PathBuf>,
) -> Result<(), String> {
    let failed = |error| cannot_read(folder, &error);
    if !entered.insert(folder.canonicalize().map_err(failed)?) {
        return Ok(());
    }
    let entries = folder.read_dir().map_err(failed)?;
    let names = entries.map(|entry| Ok(entry?.file_name()));
    let names: BTreeSet<_> = names.collect::<Result<_, _>>().map_err(failed)?;
    for name in names.iter().filter(|it| !is_clutter(&it.to_string_lossy())) {
        let path = folder.join(name);
        match path.metadata() {
            Ok(found) if found.is_dir() => walk(&path, entered, files)?,
            Ok(_) if !has_spec_extension(&path) => {}
            _ => files.push(path),
        }
    }
    Ok(())
}

/// Whether it is hidden, or is a name that editors and operating systems leave in a folder.
fn is_clutter(name: &str) -> bool {
    const FOLDERS: [&str; 5] = [
        "__MACOSX",
        "@eaDir",
        "lost+found",
        "$RECYCLE.BIN",
        "System Volume Information",
    ];
    let is_autosave = name.starts_with('#') && name.ends_with('#');
    let is_copy_to_check = name.starts_with("flycheck_") || name.contains("_flymake.");
    name.starts_with('.')
        || name.starts_with("~$")
        || name.ends_with('~')
        || is_autosave
        || is_copy_to_check
        || FOLDERS.contains(&name)
}

fn cannot_read(path: &Path, error: &std::io::Error) -> String {
    format!("cannot read `{}`: {}", path.display(), cause(path, error))
}

fn cause(path: &Path, error: &std::io::Error) -> String {
    match path.read_link() {
        Ok(target) => format!("it links to `{}`: {error}", target.display()),
        Err(_) => error.to_string(),
    }
}

fn has_spec_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}

/// The file's text, or as much of it as could be read together with the reason.
pub fn read(path: &Path) -> (Source, Option<Diagnostic>) {
    let working_directory = std::env::current_dir().unwrap_or_default();
    let absolute = normalize(&working_directory.join(path));
    let shown = absolute.strip_prefix(&working_directory).unwrap_or(path);
    let (text, problem) = match read_bytes(path) {
        Ok(bytes) => decode_text(&bytes),
        Err(why) => (String::new(), Some(Diagnostic::new(Span::default(), why))),
    };
    let stem = stem(&absolute, &working_directory);
    (Source::new(with_slashes(shown), stem, text), problem)
}

/// Reads a YAML file that is not a spec. The error names the file and, if it can, the line.
pub fn read_yaml<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let (source, problem) = read(path);
    let value = match problem {
        Some(problem) => Err(problem.message),
        None => yaml::deserialize(&source.text),
    };
    value.map_err(|message| format!("`{}`: {message}", source.path))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let cannot_read =
        |error: std::io::Error| format!("cannot read the file: {}", cause(path, &error));
    // Opening a pipe could wait for ever.
    if !path.metadata().map_err(cannot_read)?.is_file() {
        return Err("this is not a regular file".into());
    }
    let mut bytes = vec![];
    let file = std::fs::File::open(path).map_err(cannot_read)?;
    file.take(limits::FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(cannot_read)?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err("the file is over the limit of 4 MiB; split it".into());
    }
    Ok(bytes)
}

fn decode_text(bytes: &[u8]) -> (String, Option<Diagnostic>) {
    // YAML tells UTF-16 with no byte order mark by the zero in its first character.
    let encoding = match bytes {
        [1..=0xFF, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=0xFF, ..] => encoding_rs::UTF_16BE,
        _ => encoding_rs::UTF_8,
    };
    let (text, _, is_malformed) = encoding.decode(bytes);
    let text = text.trim_start_matches('\u{FEFF}');
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // UTF-32 decodes as text that starts with a zero.
    let valid = !is_malformed && !text.starts_with('\0');
    let problem = (!valid).then(|| {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(text.len());
        Diagnostic::new(Span::new(at..at), "the file is not valid UTF-8 or UTF-16")
            .help("save it as UTF-8")
    });
    (text, problem)
}

/// Resolves `.` and `..` without following links, which would tie ids to one machine.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// The path from its last folder named `specs`, or else from the working directory, less the
/// extension.
fn stem(absolute: &Path, working_directory: &Path) -> String {
    let file = if has_spec_extension(absolute) {
        absolute.with_extension("")
    } else {
        absolute.to_owned()
    };
    let parts: Vec<_> = file.iter().map(|part| part.to_string_lossy()).collect();
    let folders = &parts[..parts.len().saturating_sub(1)];
    if let Some(start) = folders.iter().rposition(|part| part == "specs") {
        return parts[start..].join("/");
    }
    let pairs = file.components().zip(working_directory.components());
    let pairs = pairs.take(folders.len());
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    if shared == 0 {
        // The file is on another drive.
        return with_slashes(&file);
    }
    "../".repeat(working_directory.iter().count() - shared) + &parts[shared..].join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_do_not_depend_on_how_the_path_is_typed() {
        let here = Path::new("/home/me/project");
        let stem_of = |path: &str| stem(&normalize(&here.join(path)), here);
        assert_eq!(
            stem_of("/opt/specs/x/specs/events/wait.yaml"),
            "specs/events/wait"
        );
        assert_eq!(stem_of("./tests/../mine/a.b.YML"), "mine/a.b");
        assert_eq!(stem_of("/home/me/project/mine/a.yaml"), "mine/a");
        assert_eq!(stem_of("../other/specs.yaml"), "../other/specs");
    }

    #[test]
    fn every_usual_encoding_reads_the_same() {
        let saved = "\u{FEFF}about: caf\u{E9}\r\ncases:\r";
        let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(unit).collect::<Vec<u8>>()
        };
        let forms = [
            saved.as_bytes().to_vec(),
            utf16(saved, u16::to_le_bytes),
            utf16(saved, u16::to_be_bytes),
            utf16(&saved[3..], u16::to_le_bytes),
        ];
        for bytes in forms {
            assert_eq!(
                decode_text(&bytes),
                ("about: caf\u{E9}\ncases:\n".into(), None)
            );
        }
        assert_eq!(
            decode_text(b"about: caf\xE9")
                .1
                .map(|problem| problem.span.start),
            Some(10)
        );
        assert!(
            decode_text(b"\xFF\xFE\0\0a\0\0\0")
                .1
                .is_some_and(|problem| problem.message.contains("UTF-8"))
        );
    }

    #[test]
    fn other_yaml_files_are_read_or_refused_with_their_line() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("list.yaml");
        std::fs::write(&path, "\u{FEFF}- 1\r\n- 2\r\n").unwrap();
        assert_eq!(read_yaml(&path), Ok(vec![1, 2]));
        std::fs::write(&path, "- 1\n- two\n").unwrap();
        let error = read_yaml::<Vec<u8>>(&path).unwrap_err();
        assert!(
            error.contains("list.yaml") && error.contains("line 2"),
            "{error}"
        );
    }

    #[test]
    fn brackets_in_text_are_no_nesting() {
        let lines = ["- '^a\\['\n", "- a[b\n", "- b # {\n", "- |\n  if (a) {\n"];
        for line in lines {
            let list: Vec<String> = yaml::deserialize(&line.repeat(3000)).unwrap();
            assert_eq!(list.len(), 3000);
            let nested = line.repeat(3000) + "- " + &"[".repeat(1 << 20);
            assert!(
                yaml::parse(&nested)
                    .unwrap_err()
                    .message
                    .contains("nests deeper")
            );
        }
    }

    #[test]
    #[cfg(unix)]
    fn links_that_loop_or_repeat_give_each_file_once() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        std::fs::create_dir(at("a")).unwrap();
        for name in ["a/one.yml", "a/notes.txt", "a/.#one.yaml"] {
            std::fs::write(at(name), "").unwrap();
        }
        for (target, link) in [("..", "a/up"), ("a", "b")] {
            std::os::unix::fs::symlink(target, at(link)).unwrap();
        }
        assert_eq!(
            discover(&[folder.path().into(), at("a/one.yml")]),
            Ok(vec![at("a/one.yml")])
        );
        assert!(discover(&[at("absent")]).unwrap_err().contains("absent"));
    }

    #[test]
    #[cfg(unix)]
    fn a_link_to_nothing_is_an_error_unless_an_editor_left_it() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        let broken = ["gone", "gone.yaml", "self", "v1.2"];
        for link in broken
            .into_iter()
            .chain([".#a.yaml", "#a.yaml#", "a.yaml~"])
        {
            std::os::unix::fs::symlink(if link == "self" { link } else { "me@host.42" }, at(link))
                .unwrap();
        }
        std::fs::create_dir(at("__MACOSX")).unwrap();
        for name in [
            "._a.yaml",
            "~$a.yaml",
            "flycheck_a.yaml",
            "a.yaml.orig",
            "__MACOSX/a.yaml",
        ] {
            std::fs::write(at(name), "").unwrap();
        }
        assert_eq!(discover(&[folder.path().into()]), Ok(broken.map(at).into()));
        for link in broken {
            assert!(read(&at(link)).1.unwrap().message.contains("it links to"));
        }
    }
}
